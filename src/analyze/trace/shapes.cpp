#include <algorithm>
#include <map>

#include "analyze/trace/shapes.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"

namespace layerscope {
namespace {

// An optional kernel, or a grid that depends on the data, changes the size less than this.
constexpr double kSameSize = 1.02;
// Copies also vary with what was found in a picture, so they count only if the time varies with them.
constexpr double kSameTime = 1.03;
constexpr std::size_t kLeastRunsOfShape = 2, kMostShapes = 32;

struct SizedRun : RunSize {
  Run* run = nullptr;
};
using SizeOf = double SizedRun::*;
using SameSized = std::vector<SizedRun>;

double layer_sum_ms(const LaunchTimeline& timeline, const Run& run) {
  double ms = 0;
  for_each_op(run, [&](OpId id) {
    const GpuOp& op = timeline.ops[id];
    if (is_compute(op) || timeline.layer_range(id) != kNoId) ms += to_ms(op.end - op.start);
  });
  return ms;
}

std::vector<SameSized> group_by_size(SameSized runs, SizeOf size) {
  std::erase_if(runs, [&](const SizedRun& one) { return one.*size == 0; });
  std::ranges::stable_sort(runs, {}, size);
  std::vector<SameSized> groups;
  for (const SizedRun& one : runs) {
    if (groups.empty() || one.*size > kSameSize * (groups.back().front().*size)) groups.emplace_back();
    groups.back().push_back(one);
  }
  return groups;
}

bool differ_in_time(const LaunchTimeline& timeline, const SameSized& small, const SameSized& large) {
  const auto median_ms = [&](const SameSized& group) {
    std::vector<double> times;
    for (const SizedRun& one : group) times.push_back(layer_sum_ms(timeline, *one.run));
    return spread_of(std::move(times)).median.value_or(0);
  };
  return median_ms(large) > kSameTime * median_ms(small);
}

void add_decoder_shapes(const SameSized& own, std::vector<ShapeTiming>& shapes) {
  for (const DecoderPhase step : {DecoderPhase::kPrefill, DecoderPhase::kDecode}) {
    for (const SizedRun& one : own) {
      if (one.run->inference.step == step)
        one.run->inference.shape = static_cast<std::int32_t>(shapes.size());
    }
    shapes.push_back({.step = step});
  }
}

}  // namespace

RunSize size_of(const LaunchTimeline& timeline, const Run& run) {
  RunSize sized;
  double to_host = 0;
  for (const OpId id : run.kernels) sized.blocks += timeline.ops[id].blocks;
  for_each_op(run, [&](OpId id) {
    const GpuOp& op = timeline.ops[id];
    if (is_transfer(op))
      (op.kind == GpuOpKind::kCopyToDevice ? sized.copied_bytes : to_host) += static_cast<double>(op.bytes);
  });
  if (sized.copied_bytes == 0) sized.copied_bytes = to_host;
  return sized;
}

std::vector<ShapeTiming> sort_into_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs,
                                          std::size_t engines, std::vector<std::string>& warnings) {
  std::vector<SameSized> by_engine(engines);
  for (Run& run : runs) {
    if (run.inference.complete && (!run.varies || run.inference.step) && !timeline.on_host)
      by_engine[static_cast<std::size_t>(run.inference.engine)].push_back({size_of(timeline, run), &run});
  }
  std::vector<ShapeTiming> shapes;
  bool blends = false;
  for (const SameSized& own : by_engine) {
    if (!own.empty() && own.front().run->inference.step) {
      add_decoder_shapes(own, shapes);
      continue;
    }
    std::vector<SameSized> groups = group_by_size(own, &SizedRun::blocks);
    if (groups.size() < 2) {
      groups = group_by_size(own, &SizedRun::copied_bytes);
      if (groups.size() < 2 || !differ_in_time(timeline, groups.front(), groups.back())) continue;
    }
    std::erase_if(groups, [](const SameSized& group) { return group.size() < kLeastRunsOfShape; });
    std::size_t sorted = 0;
    for (const SameSized& group : groups) sorted += group.size();
    const bool is_blend = groups.size() > kMostShapes || 2 * sorted < own.size();
    blends = blends || (is_blend && own.size() > 2 * kLeastRunsOfShape);
    if (is_blend || groups.size() < 2) continue;
    for (const SameSized& group : groups) {
      for (const SizedRun& one : group) one.run->inference.shape = static_cast<std::int32_t>(shapes.size());
      const SizedRun& typical = group[group.size() / 2];
      shapes.push_back({.blocks = typical.blocks, .copied_bytes = typical.copied_bytes});
    }
  }
  if (blends)
    warnings.emplace_back("An engine ran at too many sizes to tell apart, so its times are means over them.");
  return shapes;
}

void choose_shapes(const LaunchTimeline& timeline, std::vector<Run>& runs, std::optional<int> asked,
                   std::vector<ShapeTiming>& shapes) {
  std::vector<std::vector<const Run*>> reported(shapes.size());
  for (const Run& run : runs) {
    if (run.inference.reported && run.inference.shape != kNoId) reported[run.inference.shape].push_back(&run);
  }
  // A shape that only warmed up is none, and neither is the only one left of its engine.
  std::map<int, int> counts;
  for (const auto& own : reported) {
    if (!own.empty()) ++counts[own.front()->inference.engine];
  }
  std::vector<std::int32_t> new_ids(shapes.size(), kNoId);
  std::vector<ShapeTiming> kept;
  for (std::size_t id = 0; id < shapes.size(); ++id) {
    if (reported[id].empty() || counts[reported[id].front()->inference.engine] < 2) continue;
    new_ids[id] = static_cast<std::int32_t>(kept.size());
    ShapeTiming& shape = kept.emplace_back(shapes[id]);
    shape.engine = reported[id].front()->inference.engine;
    shape.inferences = std::ssize(reported[id]);
    std::vector<double> gpu_ms;
    for (const Run* const run : reported[id]) {
      shape.total_ms += layer_sum_ms(timeline, *run) / static_cast<double>(shape.inferences);
      gpu_ms.push_back(to_ms(run->inference.gpu_end - run->inference.gpu_start));
    }
    if (!timeline.trace.coarse_starts) shape.gpu = spread_of(std::move(gpu_ms));
  }
  shapes = std::move(kept);
  if (asked >= std::ssize(shapes)) {
    throw Error(shapes.empty()
                    ? "--shape-id: no engine of this trace ran at several shapes."
                    : formatted("--shape-id: there are {} shapes, numbered from 0.", shapes.size()));
  }

  const auto worth = [&](int id) {
    return std::pair(id == asked, shapes[id].total_ms * static_cast<double>(shapes[id].inferences));
  };
  std::map<int, int> chosen;  // by engine
  for (int id = 0; id < std::ssize(shapes); ++id) {
    int& best = chosen.try_emplace(shapes[id].engine, id).first->second;
    if (worth(id) > worth(best)) best = id;
  }
  for (const auto& [engine, id] : chosen) shapes[id].shown = true;
  for (Run& run : runs) {
    Inference& inference = run.inference;
    if (inference.shape != kNoId) inference.shape = new_ids[inference.shape];
    if (const auto own = chosen.find(inference.engine); own != chosen.end())
      inference.reported = inference.reported && inference.shape == own->second;
  }
}

}  // namespace layerscope
