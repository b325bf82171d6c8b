#include "analyze/trace/lanes.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include "base/lists.hpp"

namespace layerscope {
namespace {

void sort_by_launch(const LaunchTimeline& timeline, std::vector<Lane>& lanes) {
  // A graph's branches run in any order, but its nodes are numbered as they were captured.
  const auto launched_earlier = [&](OpId a, OpId b) {
    const auto order = [&](OpId id) {
      const Launch& launch = timeline.launches[id];
      return std::tuple(launch.time, launch.call == kNoId ? 0 : timeline.ops[id].correlation,
                        timeline.ops[id].graph_node, id);
    };
    return order(a) < order(b);
  };
  for (Lane& lane : lanes) {
    // A lane is nearly in order, which a merge sort is faster at.
    if (!std::ranges::is_sorted(lane, launched_earlier)) std::ranges::stable_sort(lane, launched_earlier);
  }
}

}  // namespace

std::vector<Lane> make_lanes(const LaunchTimeline& timeline, LaneKey key) {
  constexpr std::int64_t kAny = -1;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int64_t, std::int64_t>, Lane> by_key;
  for (OpId id = 0; id < timeline.ops.size(); ++id) {
    const Launch& launch = timeline.launches[id];
    const bool by_thread = launch.has_thread && (key == LaneKey::kThread || key == LaneKey::kThreadAndStream);
    const bool by_stream = key != LaneKey::kDevice && (key != LaneKey::kThread || !by_thread);
    const GpuOp& op = timeline.ops[id];
    by_key[{op.process, op.device, by_thread ? launch.thread : kAny, by_stream ? launch.stream : kAny}]
        .push_back(id);
  }

  std::vector<Lane> lanes;
  constexpr std::int32_t kStray = -2;
  std::vector<std::int32_t> lane_of(timeline.ops.size(), kNoId);  // of each kernel
  for (auto& [unused, lane] : by_key) {
    const bool computes = std::ranges::any_of(lane, [&](OpId id) { return is_compute(timeline.ops[id]); });
    for (const OpId id : lane)
      lane_of[id] = !computes                      ? kStray
                    : is_compute(timeline.ops[id]) ? static_cast<std::int32_t>(lanes.size())
                                                   : kNoId;
    if (computes) lanes.push_back(std::move(lane));
  }
  // A copy to the host follows the kernels that it serves, and any other precedes them.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::int32_t> nearest;
  const auto adopt = [&](OpId id, bool wanted) {
    const std::pair gpu(timeline.ops[id].process, timeline.ops[id].device);
    if (lane_of[id] >= 0) nearest[gpu] = lane_of[id];
    if (lane_of[id] != kStray || !wanted || !nearest.contains(gpu)) return;
    lanes[static_cast<std::size_t>(nearest[gpu])].push_back(id);
    lane_of[id] = kNoId;
  };
  if (is_among(lane_of, kStray)) {
    for (OpId id = 0; id < lane_of.size(); ++id) adopt(id, timeline.ops[id].kind == GpuOpKind::kCopyToHost);
    for (auto id = static_cast<OpId>(lane_of.size()); id-- > 0;) adopt(id, true);
  }

  sort_by_launch(timeline, lanes);
  return lanes;
}

Run make_run(const LaunchTimeline& timeline, std::span<const OpId> ops, Bounds bounds) {
  Run run;
  run.bounds = bounds;
  run.ops.assign(ops.begin(), ops.end());
  std::ranges::copy_if(ops, std::back_inserter(run.kernels),
                       [&](OpId id) { return is_compute(timeline.ops[id]); });
  return run;
}

Sequence make_sequence(const LaunchTimeline& timeline, std::span<const OpId> ops,
                       const std::vector<bool>& is_step) {
  Sequence sequence;
  unsigned copied = 0;  // a bit for each direction
  std::int32_t open_layer = kNoId;
  Nanoseconds previous_end = 0;
  for (std::size_t at = 0; at < ops.size(); ++at) {
    const GpuOp& op = timeline.ops[ops[at]];
    const Launch& launch = timeline.launches[ops[at]];
    if (!is_compute(op)) {
      if (is_transfer(op)) copied |= 1U << static_cast<unsigned>(op.kind);
      continue;
    }
    std::int32_t layer = is_step.empty() ? kNoId : timeline.layer_range(ops[at]);
    if (layer != kNoId && !is_step[timeline.ranges[layer].name]) layer = kNoId;
    if (layer == kNoId || layer != open_layer) {
      sequence.steps.push_back(
          {.gap = timeline.trace.coarse_starts ? 0 : std::max<Nanoseconds>(launch.time - previous_end, 0),
           .token = layer == kNoId ? op.name : timeline.ranges[layer].name,
           .after_sync = copied != 0 || launch.after_sync,
           .seam = static_cast<std::uint8_t>(copied | (launch.after_sync ? 1U : 0U))});
      sequence.starts.push_back(at);
      sequence.ends.emplace_back();
    }
    sequence.ends.back() = at + 1;
    previous_end = launch.call == kNoId ? op.end : timeline.call(launch.call).end;
    open_layer = layer;
    copied = 0;
  }
  return sequence;
}

std::vector<std::uint32_t> kernel_names(const LaunchTimeline& timeline, std::span<const OpId> kernels) {
  std::vector<std::uint32_t> names(kernels.size());
  std::transform(kernels.begin(), kernels.end(), names.begin(),
                 [&](OpId id) { return timeline.ops[id].name; });
  return names;
}

}  // namespace layerscope
