// What a sweep shows: where the throughput stops, and whether any point keeps the limit.
#include <algorithm>

#include "analyze/findings/families.hpp"
#include "base/format.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

struct Explanation {
  std::string cause, fix;
};

Explanation explain(const Assessment& profile, Bottleneck bottleneck, const LoadPoint& peak,
                    bool is_still_growing) {
  switch (bottleneck) {
    case Bottleneck::kGpu:
      return {is_still_growing ? "the GPU is filling up" : "the GPU is full",
              is_still_growing
                  ? "Try more streams or a larger batch, if the latency allows it."
                  : "Make the engine faster, as with `layerscope tune`. More load only adds latency."};
    case Bottleneck::kLaunches:
      return {"the CPU cannot launch kernels any faster", way_to_launch_less(profile)};
    case Bottleneck::kCopies:
      return {formatted("the copies {} the GPU fill the bus",
                        peak.copy_in_ms >= peak.copy_out_ms ? "to" : "from"),
              "Copy less: send bytes or FP16, and preprocess and postprocess on the GPU."};
    case Bottleneck::kMemory:
      return {"a heavier load does not fit in the GPU's memory",
              "Use a lower precision or a smaller workspace, or fewer streams with a larger batch."};
    case Bottleneck::kModel:
      return {formatted("the model computes {} of the time",
                        format_percent(std::min(1.0, peak.model_share.value_or(1)))),
              "Batch the requests (dynamic_batching), add an instance, or make the model faster."};
    case Bottleneck::kOutsideModel:
      break;
  }
  return {formatted("of what lies around the model, which computes {} of the time",
                    format_percent(peak.model_share.value_or(0))),
          "Look at the client, the network and the copies: try gRPC, shared memory or a second instance."};
}

Finding find_load_limit(const Assessment& profile, const Load& load, const LoadPoint& peak) {
  Finding finding{.id = "load-limit", .severity = Severity::kInfo, .leads = true};
  if (!load.bottleneck) {
    finding.message = formatted("Throughput is still rising at {}.", peak.label());
    finding.fix = "Measure a heavier load, if the latency allows it.";
    return finding;
  }
  const auto [cause, fix] = explain(profile, *load.bottleneck, peak, load.is_still_growing);
  const bool slows = load.is_still_growing && load.bottleneck != Bottleneck::kMemory;
  finding.message =
      slows ? formatted("Throughput still rises at {}, but slowly, because {}.", peak.label(), cause)
            : formatted("Throughput stops rising at {}, because {}.", peak.label(), cause);
  finding.fix = fix;
  const LoadPoint& first = load.points.front();
  if (&first != &peak && first.gpu_ms && peak.gpu_ms && peak.streams) {
    finding.evidence.push_back(formatted("An inference takes {} ms on the GPU there, against {} ms at {}",
                                         format_ms(*peak.gpu_ms), format_ms(*first.gpu_ms), first.label()));
  }
  if (peak.launch_share)
    finding.evidence.push_back(formatted("Launching takes {} of a thread's time",
                                         format_percent(std::min(1.0, *peak.launch_share))));
  return finding;
}

std::optional<Finding> find_missed_limit(const Load& load) {
  const LoadPoint* nearest = nullptr;
  for (const LoadPoint& point : load.points) {
    if (load.is_within_limit(point)) return std::nullopt;
    if (point.p99_ms && (nearest == nullptr || point.p99_ms < nearest->p99_ms)) nearest = &point;
  }
  if (nearest == nullptr || !load.p99_limit_ms) return std::nullopt;
  return Finding{
      .id = "over-latency-limit",
      .message =
          formatted("No point keeps a p99 of {} ms: the nearest is {} ms, at {}.",
                    format_ms(*load.p99_limit_ms), format_ms(nearest->p99_ms.value_or(0)), nearest->label()),
      .fix = "Make the engine faster, by the other findings or with `layerscope tune` on its model.",
      .leads = true};
}

}  // namespace

void find_load_problems(const Assessment& profile, std::vector<Finding>& findings) {
  if (!profile.load) return;
  const Load& load = *profile.load;
  if (std::optional<Finding> missed = find_missed_limit(load)) findings.push_back(std::move(*missed));
  if (load.peak && (load.bottleneck || load.is_still_growing))
    findings.push_back(find_load_limit(profile, load, load.points[*load.peak]));
}

}  // namespace layerscope
