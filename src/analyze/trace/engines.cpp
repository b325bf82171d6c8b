#include "analyze/trace/find_runs.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analyze/trace/control_flow.hpp"
#include "analyze/trace/lanes.hpp"
#include "analyze/trace/repeats.hpp"

namespace layerscope {
namespace {

// Two runs of one engine differ only in a few optional steps.
constexpr double kSameEngine = 0.85;
// An autotuner's first runs hold most of the engine's kernels, and another shape changes up to half of them.
constexpr double kKeptWhileTuning = 0.8, kKeptAtAnotherShape = 0.5;
constexpr std::size_t kMostTuningRuns = 2;
// A doubtful sequence is an engine only if it keeps up with the sure ones: it runs three times, and for a
// quarter of their time. With no sure one, it needs a tenth of the largest's kernels.
constexpr std::size_t kLeastDoubtfulRuns = 3, kLeastKernelsDivisor = 10;
constexpr Nanoseconds kLeastSpanDivisor = 4;

using Names = std::vector<std::uint32_t>;

constexpr std::size_t kMostCompared = 64;

bool is_mostly_in_layers(const LaunchTimeline& timeline, const Run& run) {
  const auto inside =
      std::ranges::count_if(run.kernels, [&](OpId id) { return timeline.layer_name(id) != 0; });
  return 2 * static_cast<std::size_t>(inside) >= run.kernels.size();
}

// A graph captured before recording began has no ranges, but a plain run of the same kernels does.
void borrow_ranges_for_graphs(LaunchTimeline& timeline, const std::vector<Run>& runs) {
  std::vector<const Run*> bare;
  for (const Run& run : runs) {
    if (run.inference.graph && !is_mostly_in_layers(timeline, run)) bare.push_back(&run);
  }
  if (bare.empty()) return;
  std::map<Names, const Run*> plain;
  for (const Run& run : runs) {
    if (!run.inference.graph && is_mostly_in_layers(timeline, run))
      plain[kernel_names(timeline, run.kernels)] = &run;
  }
  for (const Run* run : bare) {
    const auto twin = plain.find(kernel_names(timeline, run->kernels));
    for (std::size_t at = 0; twin != plain.end() && at < run->kernels.size(); ++at) {
      timeline.launches[run->kernels[at]].origin = timeline.launches[twin->second->kernels[at]].origin;
    }
  }
}

// The runs that hold exactly the same layers, or the same kernels where there are no layers.
struct Variant {
  bool layered = false;
  StringId label = 0;  // the name of the range around them
  Names sorted;
  std::vector<Run*> runs;
};

std::vector<Variant> variants_of(const LaunchTimeline& timeline, std::vector<Run>& runs) {
  std::map<std::pair<std::uint64_t, Names>, std::size_t> known;
  std::vector<Variant> variants;
  for (Run& run : runs) {
    if (!run.inference.complete) continue;
    const bool layered = is_mostly_in_layers(timeline, run);
    Names names;
    std::pair<std::int32_t, StringId> open{kNoId, 0};
    for (const OpId id : run.kernels) {
      const std::pair layer(timeline.layer_range(id), timeline.layer_name(id));
      if (!layered) names.push_back(timeline.ops[id].name);
      if (layered && layer.second != 0 && std::exchange(open, layer) != layer) names.push_back(layer.second);
    }
    const GpuOp& leader = timeline.ops[run.kernels.front()];
    const std::uint64_t graph = leader.kind == GpuOpKind::kWholeGraph ? leader.graph_node : 0;
    const auto [entry, is_new] = known.try_emplace({graph, names}, variants.size());
    if (is_new) {
      std::ranges::sort(names);
      variants.push_back(
          {layered, run.range == kNoId ? 0 : timeline.ranges[run.range].name, std::move(names), {}});
    }
    variants[entry->second].runs.push_back(&run);
  }
  std::ranges::stable_sort(variants, [](auto& a, auto& b) { return a.runs.size() > b.runs.size(); });
  return variants;
}

double count_shared(const Names& a, const Names& b) {
  double shared = 0;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    shared += *x == *y ? 1 : 0;
    const std::uint32_t least = std::min(*x, *y);
    if (*x == least) ++x;
    if (*y == least) ++y;
  }
  return shared;
}

// Gives a score from 0 to 1, which is 0 when `other` is not the same engine.
double likeness(const Variant& engine, const Variant& other) {
  const auto [fewer, more] =
      std::minmax({static_cast<double>(engine.sorted.size()), static_cast<double>(other.sorted.size())});
  if (engine.layered != other.layered || more < 2 || (engine.layered && fewer < kSameEngine * more)) return 0;
  const double shared = count_shared(engine.sorted, other.sorted);
  const double overlap = shared / (fewer + more - shared);
  if (overlap >= kSameEngine || engine.layered) return overlap >= kSameEngine ? overlap : 0;
  // Kernels change with the input's shape, and an autotuner adds many. Neither happens again and again.
  const bool tuned = other.runs.size() <= kMostTuningRuns && other.sorted.size() > engine.sorted.size() &&
                     shared >= kKeptWhileTuning * fewer;
  const bool reshaped =
      engine.label == other.label && fewer >= kSameEngine * more && shared >= kKeptAtAnotherShape * more;
  return tuned || reshaped ? overlap : 0;
}

bool sticks_out_of_window(const LaunchTimeline& timeline, const Run& run) {
  const std::vector<Window>& windows = timeline.trace.windows;
  const std::size_t later = timeline.window_of(run.kernels.front());
  if (later == 0 || windows[later - 1].process != run.inference.process) return false;
  const Window& window = windows[later - 1];
  if (run.range == kNoId) return timeline.launches[run.kernels.back()].time > window.end;
  const Range& range = timeline.ranges.range(run.range);
  return range.start < window.start || range.end > window.end;
}

// One or two kernels may match an end of another run by chance, unless they are also of the same layer.
bool is_no_chance(const LaunchTimeline& timeline, const Run& part, const Run& whole, bool at_start) {
  const auto layer = [&](const Run& run) {
    return timeline.layer_name(at_start ? run.kernels.front() : run.kernels.back());
  };
  return part.kernels.size() > 2 || layer(part) == layer(whole);
}

// A nearby run of which the run at `at` is a part, and whether that part also occurs as a run in mid-trace.
std::pair<const Run*, bool> compare_with_neighbours(const LaunchTimeline& timeline,
                                                    const std::vector<Run*>& own, std::size_t at, bool opens,
                                                    bool closes) {
  const Run& run = *own[at];
  const Names part = kernel_names(timeline, run.kernels);
  const Run* whole = nullptr;
  bool recurs = false;
  constexpr std::size_t kReach = 4;
  for (std::size_t other = at - std::min(at, kReach); other < std::min(own.size(), at + kReach + 1);
       ++other) {
    if (other == at) continue;
    const Names names = kernel_names(timeline, own[other]->kernels);
    recurs =
        recurs || (names == part && other > 0 && other + 1 < own.size() && timeline.trace.windows.empty());
    if (names.size() <= part.size()) continue;
    const bool ends_it = opens && std::equal(part.rbegin(), part.rend(), names.rbegin());
    const bool begins_it = closes && std::equal(part.begin(), part.end(), names.begin());
    const bool inside_it = opens && closes && own.size() > 2 && find_part(names, part);
    if (inside_it || ((ends_it || begins_it) && is_no_chance(timeline, run, *own[other], begins_it)))
      whole = own[other];
  }
  return {whole, recurs};
}

// The first or last run of a thread was cut if it is only a part of another run. Returns (cut, whole) pairs.
std::vector<std::pair<Run*, const Run*>> mark_cut_runs(const LaunchTimeline& timeline,
                                                       std::vector<Run>& runs) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::vector<Run*>> threads;
  for (Run& run : runs)
    threads[{run.inference.process, run.inference.device, run.inference.thread}].push_back(&run);
  std::vector<std::pair<Run*, const Run*>> cut;
  for (const auto& [unused, own] : threads) {
    const auto window = [&](const Run* run) { return timeline.window_of(run->kernels.front()); };
    for (std::size_t at = 0; at < own.size(); ++at) {
      Run& run = *own[at];
      const bool opens = at == 0 || window(own[at - 1]) != window(&run);
      const bool closes = at + 1 == own.size() || window(own[at + 1]) != window(&run);
      if (!opens && !closes) continue;
      const auto [whole, recurs] = compare_with_neighbours(timeline, own, at, opens, closes);
      if ((whole != nullptr && !recurs) || sticks_out_of_window(timeline, run)) cut.emplace_back(&run, whole);
    }
  }
  // With nothing whole to show, parts are better than nothing.
  if (cut.size() == runs.size()) return {};
  for (const auto& [run, whole] : cut) run->inference.complete = false;
  return cut;
}

// A short or unrepeated sequence counts beside real inferences only if it keeps running along with them.
void drop_doubtful_engines(std::vector<Run>& runs) {
  struct Tally {
    std::size_t runs = 0, kernels = 0;
    Nanoseconds first = 0, last = 0;
    bool sure = false;
  };
  std::map<std::int32_t, Tally> engines;
  Nanoseconds first_sure = kNoId;
  for (const Run& run : runs) {
    Tally& tally = engines[run.inference.engine];
    if (tally.runs++ == 0) tally.first = run.inference.start;
    tally.last = run.inference.start;
    tally.kernels += run.kernels.size();
    tally.sure = tally.sure || !run.weak;
    if (!run.weak && first_sure == kNoId) first_sure = run.inference.start;
  }
  std::size_t largest = 0;
  for (const auto& [unused, tally] : engines) largest = std::max(largest, tally.kernels);
  const Nanoseconds last_start = runs.empty() ? 0 : runs.back().inference.start;
  std::erase_if(runs, [&](const Run& run) {
    const Tally& tally = engines[run.inference.engine];
    if (tally.sure) return false;
    if (first_sure == kNoId) return kLeastKernelsDivisor * tally.kernels < largest;
    return tally.runs < kLeastDoubtfulRuns || tally.last < first_sure ||
           kLeastSpanDivisor * (tally.last - tally.first) < last_start - first_sure;
  });
}

}  // namespace

std::size_t sort_into_engines(LaunchTimeline& timeline, std::vector<Run>& runs) {
  borrow_ranges_for_graphs(timeline, runs);
  const auto cut = mark_cut_runs(timeline, runs);
  const std::vector<Variant> variants = variants_of(timeline, runs);
  std::vector<const Variant*> engines;
  for (const Variant& variant : variants) {
    std::size_t best = engines.size();
    double best_likeness = 0;
    for (std::size_t engine = 0; engine < std::min(engines.size(), kMostCompared); ++engine) {
      const double like = likeness(*engines[engine], variant);
      if (like > best_likeness) std::tie(best, best_likeness) = std::pair(engine, like);
    }
    if (best == engines.size()) engines.push_back(&variant);
    for (Run* run : variant.runs) run->inference.engine = static_cast<std::int32_t>(best);
  }
  for (const auto& [run, whole] : cut) run->inference.engine = whole != nullptr ? whole->inference.engine : 0;
  merge_varying_engines(timeline, runs);
  drop_doubtful_engines(runs);

  std::map<std::int32_t, std::int32_t> in_order;
  for (Run& run : runs) {
    run.inference.engine =
        in_order.try_emplace(run.inference.engine, static_cast<std::int32_t>(in_order.size())).first->second;
  }
  return in_order.size();
}

}  // namespace layerscope
