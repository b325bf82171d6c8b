#include "analyze/load/load.hpp"
#include "base/format.hpp"

namespace layerscope {

std::vector<HostSettings> settings_for_hosts(const Load& load, bool uses_cuda_graph) {
  if (!load.best || !load.points[*load.best].streams) return {};
  const LoadPoint& best = load.points[*load.best];
  std::string triton =
      formatted("instance_group [{{ count: {}, kind: KIND_GPU }}]\n", best.streams.value_or(1));
  if (best.batch) triton += formatted("max_batch_size: {}\n", *best.batch);
  if (best.batch > 1) triton += "dynamic_batching {}\n";
  if (uses_cuda_graph) triton += "optimization { cuda { graphs: true } }\n";
  std::vector<HostSettings> settings{{"Triton", "config.pbtxt", triton}};
  // An nvinfer element has one context.
  const std::optional<int> single = fastest_point(load, [&](const LoadPoint& point) {
    return point.streams == 1 && point.batch && load.is_within_limit(point);
  });
  if (single) {
    settings.push_back({"DeepStream", "deepstream-app's config",
                        formatted("[streammux]\nbatch-size={0}\n[primary-gie]\nbatch-size={0}\n",
                                  load.points[*single].batch.value_or(1))});
  }
  return settings;
}

}  // namespace layerscope
