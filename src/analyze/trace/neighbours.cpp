#include "analyze/trace/find_runs.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analyze/trace/autotuning.hpp"
#include "analyze/trace/lanes.hpp"
#include "base/lists.hpp"

namespace layerscope {
namespace {

// Pre- and post-processing comes back between at least a quarter of the inferences, and at about the same
// length. What is far longer is other work, such as loading a model.
constexpr std::size_t kLeastSeenDivisor = 4, kLongestFactor = 4, kLongestAllowance = 16;
// With fewer interludes no length is usual, so one of more than a few steps is tested for a build.
constexpr std::size_t kInterludesForMedian = 3, kFewSteps = 8;

// The work between two runs of a lane. At the edge of the recording one of them is missing.
struct Interlude {
  std::span<const OpId> ops;
  Run* before = nullptr;
  Run* after = nullptr;
};

std::vector<Interlude> interludes_of(const LaunchTimeline& timeline, const Lane& lane,
                                     const std::vector<Run*>& owners) {
  std::vector<Interlude> interludes;
  Run* previous = nullptr;
  auto first = lane.begin();
  for (auto at = lane.begin(); at != lane.end(); ++at) {
    Run* run = owners[*at];
    if (run == nullptr) continue;
    if (previous != nullptr && timeline.window_of(previous->kernels.back()) != timeline.window_of(*at)) {
      const auto resumed =
          std::find_if(first, at, [&](OpId id) { return timeline.window_of(id) == timeline.window_of(*at); });
      interludes.push_back({{first, resumed}, previous, nullptr});
      interludes.push_back({{resumed, at}, nullptr, run});
    } else if (run != previous) {
      interludes.push_back({{first, at}, previous, run});
    }
    previous = run;
    first = at + 1;
  }
  if (previous != nullptr) interludes.push_back({{first, lane.end()}, previous, nullptr});
  return interludes;
}

// Where the work that finishes one inference ends, and that which prepares the next begins.
std::size_t turning_point(const LaunchTimeline& timeline, const Interlude& between) {
  std::size_t widest = 0;
  Nanoseconds widest_gap = -1;
  OpId previous = between.before->ops.back();
  for (std::size_t at = 0; at <= between.ops.size(); ++at) {
    const OpId id = at < between.ops.size() ? between.ops[at] : between.after->ops.front();
    if (timeline.ops[id].kind == GpuOpKind::kCopyToDevice) return at;
    const Nanoseconds gap = timeline.launches[id].time - timeline.launches[previous].time;
    if (gap > widest_gap) std::tie(widest, widest_gap) = std::pair(at, gap);
    previous = id;
  }
  return widest;
}

template <typename Number>
Number median_count(std::vector<Number> counts) {
  const auto middle = counts.begin() + static_cast<std::ptrdiff_t>((counts.size() - 1) / 2);
  std::nth_element(counts.begin(), middle, counts.end());
  return *middle;
}

// One inference alone shows nothing recurring, so it takes only a few copies that lie close to it.
void attach_close_copies(const LaunchTimeline& timeline, const Interlude& edge) {
  constexpr std::size_t kMostCopies = 4;
  Run& run = edge.before != nullptr ? *edge.before : *edge.after;
  const Nanoseconds start = timeline.launches[run.ops.front()].time;
  const Nanoseconds end = timeline.ops[run.ops.back()].end;
  const Nanoseconds reach = (end - start) / 2;
  std::vector<OpId> copies;
  for (const OpId id : edge.ops) {
    const GpuOp& op = timeline.ops[id];
    if (edge.after != nullptr ? op.kind == GpuOpKind::kCopyToDevice && op.end >= start - reach
                              : op.kind == GpuOpKind::kCopyToHost && op.start <= end + reach) {
      copies.push_back(id);
    }
  }
  if (copies.size() <= kMostCopies) extend(run.attached, copies);
}

// Beside loading or a build, a run takes only as much as the others have.
template <typename Recurs>
void attach_at_edges(const std::vector<Interlude>& edges, std::size_t usual_leading,
                     std::size_t usual_trailing, const Recurs& recurs) {
  for (const Interlude& edge : edges) {
    const std::size_t head = edge.before == nullptr ? 0 : std::min(usual_trailing, edge.ops.size());
    const std::size_t tail = edge.after == nullptr ? 0 : std::min(usual_leading, edge.ops.size() - head);
    for (const OpId id : edge.ops.first(head)) {
      if (recurs(id)) edge.before->attached.push_back(id);
    }
    for (const OpId id : edge.ops.last(tail)) {
      if (recurs(id)) edge.after->attached.push_back(id);
    }
  }
}

void attach_in_lane(const LaunchTimeline& timeline, const std::vector<Interlude>& interludes) {
  struct Seen {
    std::size_t interludes = 0;
    const Interlude* last = nullptr;
  };
  std::unordered_map<StringId, Seen> names;
  std::vector<std::size_t> sizes;
  for (const Interlude& between : interludes) {
    if (between.before == nullptr || between.after == nullptr) continue;
    sizes.push_back(between.ops.size());
    for (const OpId id : between.ops) {
      Seen& seen = names[timeline.ops[id].name];
      if (std::exchange(seen.last, &between) != &between) ++seen.interludes;
    }
  }
  if (sizes.empty()) {
    for (const Interlude& edge : interludes) attach_close_copies(timeline, edge);
    return;
  }
  const std::size_t least_seen =
      std::max(std::min<std::size_t>(2, sizes.size()), sizes.size() / kLeastSeenDivisor);
  const auto recurs = [&](OpId id) { return names[timeline.ops[id].name].interludes >= least_seen; };
  const std::size_t longest = (kLongestFactor * median_count(sizes)) + kLongestAllowance;

  std::vector<std::size_t> leading{};
  std::vector<std::size_t> trailing{};
  std::vector<Interlude> edges;
  for (const Interlude& between : interludes) {
    if (between.before == nullptr || between.after == nullptr || between.ops.size() > longest ||
        (between.ops.size() > kFewSteps && sizes.size() < kInterludesForMedian &&
         find_tuning(timeline, make_run(timeline, between.ops, {}).kernels).is_build())) {
      edges.push_back(between);
      continue;
    }
    const std::size_t turn = turning_point(timeline, between);
    leading.emplace_back();
    trailing.emplace_back();
    for (std::size_t at = 0; at < between.ops.size(); ++at) {
      if (!recurs(between.ops[at])) continue;
      const bool finishes = at < turn || timeline.ops[between.ops[at]].kind == GpuOpKind::kCopyToHost;
      (finishes ? between.before : between.after)->attached.push_back(between.ops[at]);
      ++(finishes ? trailing : leading).back();
    }
  }
  if (leading.empty()) return;
  attach_at_edges(edges, median_count(leading), median_count(trailing), recurs);
}

}  // namespace

void attach_neighbours(const LaunchTimeline& timeline, const std::vector<Lane>& lanes,
                       std::vector<Run>& runs) {
  std::vector<Run*> owners(timeline.ops.size());
  for (Run& run : runs) {
    for (const OpId id : run.ops) owners[id] = &run;
  }
  for (const Lane& lane : lanes) attach_in_lane(timeline, interludes_of(timeline, lane, owners));
}

}  // namespace layerscope
