#include "analyze/trace/find_runs.hpp"

#include <algorithm>

#include "analyze/trace/lanes.hpp"
#include "analyze/trace/merge.hpp"

namespace layerscope {
namespace {

constexpr double kWeightOfDoubtfulRun = 0.25;
// Parting the work by stream must explain as much, but for a cut run, to show separate models. Otherwise it
// must explain clearly more, since one model may use several streams.
constexpr double kExplainsAsMuch = 0.98, kExplainsClearlyMore = 1.25;
// Below this share of the kernels, the runs found are pieces of an inference.
constexpr double kWellExplained = 0.9;
// A twentieth of the kernels at each end may lie outside the range of an inference, such as conversions.
constexpr std::size_t kMarginDivisor = 20;

struct Division {
  std::vector<Lane> lanes;
  std::vector<Run> runs;

  // How many kernels it explains; a doubtful run counts for little.
  [[nodiscard]] double explained() const {
    double kernels = 0;
    for (const Run& run : runs)
      kernels += static_cast<double>(run.kernels.size()) * (run.weak ? kWeightOfDoubtfulRun : 1);
    return kernels;
  }
};

// Whether no other stream's kernel is launched in the middle of a run. One is when a model forks and joins.
bool runs_are_unbroken(const LaunchTimeline& timeline, const std::vector<Lane>& by_thread,
                       const std::vector<Run>& runs) {
  std::vector<std::size_t> places(timeline.ops.size());
  std::size_t place = 0;
  for (const Lane& lane : by_thread) {
    for (const OpId id : lane) places[id] = is_compute(timeline.ops[id]) ? ++place : place;
  }
  return std::ranges::all_of(runs, [&](const Run& run) {
    return run.bounds == Bounds::kAlone ||
           places[run.kernels.back()] - places[run.kernels.front()] + 1 == run.kernels.size();
  });
}

// Usually a thread launches an inference. But one thread may drive a model in each of several streams, and
// a pool of threads may share the launches of one model.
Division divide_unmarked(const LaunchTimeline& timeline, std::vector<Lane> by_thread) {
  Division best{std::move(by_thread), {}};
  best.runs = find_unmarked_runs(timeline, best.lanes, {});
  for (const LaneKey key : {LaneKey::kThreadAndStream, LaneKey::kStream}) {
    Division other{make_lanes(timeline, key), {}};
    if (other.lanes == best.lanes) continue;
    other.runs = find_unmarked_runs(timeline, other.lanes, {});
    const bool separate_models = key == LaneKey::kThreadAndStream &&
                                 other.explained() >= kExplainsAsMuch * best.explained() &&
                                 runs_are_unbroken(timeline, best.lanes, other.runs);
    if (separate_models || other.explained() > kExplainsClearlyMore * best.explained())
      best = std::move(other);
  }
  return best;
}

Division divide(LaunchTimeline& timeline) {
  Division division{make_lanes(timeline, LaneKey::kThread), {}};
  division.runs = find_marked_runs(timeline, division.lanes);

  double kernels = 0;
  double owned = 0;
  for (const GpuOp& op : timeline.ops) {
    kernels += is_compute(op) ? 1 : 0;
    owned += is_compute(op) && op.owner != 0 ? 1 : 0;
  }
  if (owned > 0 && division.explained() < kWellExplained * kernels) {
    // A framework's executor spreads one inference over its threads and streams.
    division.lanes = make_lanes(timeline, LaneKey::kDevice);
    division.runs = 2 * owned > kernels ? find_runs_by_nodes(timeline, division.lanes)
                                        : find_unmarked_runs(timeline, division.lanes, {});
  } else if (division.runs.empty()) {
    division = divide_unmarked(timeline, std::move(division.lanes));
  } else {
    for (Run& run : find_unmarked_runs(timeline, division.lanes, division.runs))
      division.runs.push_back(std::move(run));
  }
  return division;
}

// A range around all of an inference is not a layer of it. For a graph, it is the one around the capture.
void release_enclosing_ranges(LaunchTimeline& timeline, std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const std::size_t margin = run.kernels.size() / kMarginDivisor;
    const OpId first = run.kernels[margin];
    const OpId last = run.kernels[run.kernels.size() - 1 - margin];
    std::int32_t around =
        timeline.ranges.common_ancestor(timeline.launches[first].origin, timeline.launches[last].origin);
    for (; around != kNoId; around = timeline.ranges[around].parent) {
      RangeNode& node = timeline.ranges[around];
      // The compiler's ranges lie inside a layer that may well be most of the inference.
      const bool is_only_layer =
          (node.layer != kNoId && timeline.ranges[node.layer].role == RangeRole::kTensorRtLayer) ||
          (first == last && !node.has_layers && node.role != RangeRole::kHinted);
      if (!is_only_layer) node.is_inference = true;
    }
  }
  timeline.ranges.assign_layers();
}

void measure(const LaunchTimeline& timeline, Run& run) {
  const GpuOp& leader = timeline.ops[run.kernels.front()];
  Inference& inference = run.inference;
  inference = {.start = kLatestTime,
               .gpu_start = kLatestTime,
               .process = leader.process,
               .thread = timeline.launches[run.kernels.front()].thread,
               .device = leader.device};
  std::size_t in_graph = 0;
  for (const OpId id : run.ops) {
    inference.gpu_start = std::min(inference.gpu_start, timeline.ops[id].start);
    inference.gpu_end = std::max(inference.gpu_end, timeline.ops[id].end);
    in_graph += timeline.launches[id].in_graph ? 1 : 0;
    const std::int32_t call = timeline.launches[id].call;
    if (call != kNoId) inference.enqueue_end = std::max(inference.enqueue_end, timeline.call(call).end);
  }
  for_each_op(run, [&](OpId id) {
    const GpuOp& op = timeline.ops[id];
    inference.start = std::min({inference.start, op.start, timeline.launches[id].time});
    inference.end = std::max(inference.end, op.end);
    add_time(inference.work, op.end - op.start);
  });
  if (run.range != kNoId) {
    const Range& range = timeline.ranges.range(run.range);
    inference.start = std::min(inference.start, range.start);
    if (timeline.on_host) inference.end = std::max(inference.end, range.end);
  }
  inference.enqueue_end = std::max(inference.enqueue_end, inference.start);
  inference.graph = 2 * in_graph > run.ops.size();
  if (timeline.on_host) inference.gpu_start = inference.gpu_end = inference.start;
}

}  // namespace

std::vector<Run> find_inferences(LaunchTimeline& timeline) {
  Division division = divide(timeline);
  release_enclosing_ranges(timeline, division.runs);
  attach_neighbours(timeline, division.lanes, division.runs);
  for (Run& run : division.runs) measure(timeline, run);
  std::ranges::stable_sort(division.runs,
                           [](const Run& a, const Run& b) { return a.inference.start < b.inference.start; });
  return std::move(division.runs);
}

}  // namespace layerscope
