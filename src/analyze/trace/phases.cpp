#include "analyze/trace/phases.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analyze/trace/autotuning.hpp"
#include "analyze/trace/find_runs.hpp"
#include "analyze/trace/lanes.hpp"
#include "analyze/trace/merge.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// A stretch of time that something claims for a kind of phase.
struct Claim {
  Nanoseconds start = 0, end = 0;
  PhaseKind kind = PhaseKind::kSteady;
  std::string evidence;
  const Run* run = nullptr;
  std::uint32_t process = 0;
};

// Builds that lie outside every inference: tactic timing, and a builder's ranges, which need no GPU.
void claim_builds(const LaunchTimeline& timeline, const std::vector<Run>& runs, std::vector<Claim>& claims) {
  std::vector<bool> taken(timeline.ops.size());
  for (const Run& run : runs) for_each_op(run, [&](OpId id) { taken[id] = true; });
  std::vector<OpId> kernels;
  const auto judge_stretch = [&] {
    const Autotuning tuning =
        kernels.size() < 2 || timeline.on_host ? Autotuning{} : find_tuning(timeline, kernels);
    if (tuning.is_build()) {
      // Loading weights runs a kernel or two over and over; more variety before the first sign is the
      // build's.
      constexpr std::size_t kLoadingVariety = 8;
      const bool after_loading =
          find_tuning(timeline, std::span(kernels).first(tuning.first)).variety <= kLoadingVariety;
      const OpId first = kernels[after_loading ? tuning.first : 0];
      claims.push_back({timeline.launches[first].time, timeline.ops[kernels.back()].end, PhaseKind::kBuild,
                        "tactic timing: " + tuning.evidence(), nullptr, timeline.ops[first].process});
    }
    kernels.clear();
  };
  for (const Lane& lane : make_lanes(timeline, LaneKey::kThread)) {
    for (const OpId id : lane) {
      if (!is_compute(timeline.ops[id])) continue;
      if (!taken[id]) {
        kernels.push_back(id);
      } else if (!kernels.empty()) {
        judge_stretch();
      }
    }
    judge_stretch();
  }
  for (std::int32_t id = 0; id < timeline.ranges.size(); ++id) {
    const RangeNode& node = timeline.ranges[id];
    if (!node.building || (node.parent != kNoId && timeline.ranges[node.parent].building)) continue;
    const Range& range = timeline.ranges.range(id);
    claims.push_back({range.start, range.end, PhaseKind::kBuild,
                      "the builder's range " + quoted_name(timeline.trace.strings[node.name]), nullptr,
                      range.process});
  }
}

// Where claims overlap, as with several engines, a build outranks steady work, and that outranks a warm-up.
int rank_of(PhaseKind kind) { return kind == PhaseKind::kBuild ? 0 : kind == PhaseKind::kSteady ? 1 : 2; }

// Whether the process had reached a steady state, and went back to it with the same work or the rebuilt
// engine.
class InterruptionTest {
 public:
  explicit InterruptionTest(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      const Inference& inference = run.inference;
      if (inference.phase != PhaseKind::kSteady) continue;
      for (const std::int32_t engine : {inference.engine, kNoId}) {
        auto& span =
            steady_.try_emplace({inference.process, engine}, inference.end, inference.start).first->second;
        span = {std::min(span.first, inference.end), inference.start};
      }
    }
  }

  [[nodiscard]] bool interrupts(const Claim& build) const {
    const auto spans = [&](const auto& entry) {
      return entry.second.first <= build.start && entry.second.second >= build.start;
    };
    const auto any = steady_.find({build.process, kNoId});
    if (any == steady_.end() || !spans(*any)) return false;
    // A model's own first inference interrupts only models that carry on afterwards.
    return build.run == nullptr ||
           std::any_of(std::next(any), steady_.upper_bound({build.process, INT32_MAX}), spans);
  }

 private:
  // Holds the first end and the last start for each process and engine.
  std::map<std::pair<std::uint32_t, std::int32_t>, std::pair<Nanoseconds, Nanoseconds>> steady_;
};

std::vector<Phase> paint(const LaunchTimeline& timeline, const std::vector<Claim>& claims,
                         const InterruptionTest& test) {
  std::vector<std::pair<Nanoseconds, std::size_t>> edges;
  for (std::size_t id = 0; id < claims.size(); ++id) {
    if (claims[id].end <= claims[id].start) continue;
    edges.emplace_back(claims[id].start, id);
    edges.emplace_back(claims[id].end, id);
  }
  std::ranges::sort(edges);

  std::vector<Phase> phases;
  std::set<std::pair<int, std::size_t>> open;
  for (std::size_t at = 0; at + 1 < edges.size(); ++at) {
    const auto [time, id] = edges[at];
    const std::pair entry(rank_of(claims[id].kind), id);
    if (open.erase(entry) == 0) open.insert(entry);
    if (open.empty() || edges[at + 1].first == time) continue;
    const Claim& claim = claims[open.begin()->second];
    if (phases.empty() || phases.back().kind != claim.kind) {
      // Unclaimed time goes to the phase before it, but never to a steady one.
      const bool after_steady = !phases.empty() && phases.back().kind == PhaseKind::kSteady;
      const Nanoseconds start = after_steady ? phases.back().end : time;
      if (!phases.empty()) phases.back().end = start;
      phases.push_back({.kind = claim.kind, .start = start, .end = time, .evidence = claim.evidence});
      if (claim.evidence.empty())
        phases.back().evidence = "each inference is " + describe_bounds(timeline, *claim.run);
    }
    Phase& phase = phases.back();
    phase.end = edges[at + 1].first;
    if (claim.kind == PhaseKind::kBuild && !phase.interrupts) phase.interrupts = test.interrupts(claim);
  }
  return phases;
}

void add_setup(const LaunchTimeline& timeline, std::vector<Phase>& phases) {
  if (phases.empty()) {
    Nanoseconds end = 0;
    for (const GpuOp& op : timeline.ops) end = std::max(end, op.end);
    phases.push_back(
        {.kind = PhaseKind::kSetup, .start = 0, .end = end, .evidence = "no inference or build was found"});
  } else if (const Phase& first = phases.front(); first.start > 0) {
    const std::string_view next =
        first.kind == PhaseKind::kBuild ? "the first sign of a build" : "the first inference";
    phases.insert(phases.begin(), {.kind = PhaseKind::kSetup,
                                   .start = 0,
                                   .end = first.start,
                                   .evidence = formatted("before {}", next)});
  }
}

void count_contents(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                    std::vector<Phase>& phases) {
  const auto phase_at = [&](Nanoseconds time) {
    return std::ranges::partition_point(phases, [&](const Phase& phase) { return phase.end <= time; });
  };
  for (const GpuOp& op : timeline.trace.ops) {
    const auto phase = phase_at(op.start);
    if (phase == phases.end() || op.kind != GpuOpKind::kKernel) continue;
    ++phase->kernels;
    add_time(phase->kernel_time, op.end - op.start);
  }
  for (const Run& run : runs) {
    auto phase = phase_at(run.inference.end - 1);
    // The copy of its output may end after the next phase has begun.
    if (phase != phases.begin() && phase != phases.end() && phase->kind != run.inference.phase &&
        (phase - 1)->kind == run.inference.phase && run.inference.gpu_start < phase->start)
      --phase;
    if (phase != phases.end() && run.inference.complete) ++phase->inferences;
  }
}

}  // namespace

std::string describe_bounds(const LaunchTimeline& timeline, const Run& run) {
  const std::string work =
      counted(static_cast<std::int64_t>(run.kernels.size()), timeline.on_host ? "operator" : "kernel");
  switch (run.bounds) {
    case Bounds::kEnqueueRange:
    case Bounds::kUserRange:
      return "one range " + quoted_name(timeline.trace.strings[timeline.ranges[run.range].name]);
    case Bounds::kGraphLaunch:
      return "one CUDA graph launch";
    case Bounds::kNodesOnce:
      return "one pass over the framework's nodes";
    case Bounds::kSynchronisedRepeat:
      return formatted("one repeat of a sequence of {}, ended by a wait or a copy", work);
    case Bounds::kRepeat:
      return formatted("one repeat of a sequence of {}", work);
    case Bounds::kSynchronisation:
      return "the work between two waits, which starts and ends like the others";
    case Bounds::kSameEnds:
      return "the work from one first kernel to one last, which differs in between";
    case Bounds::kAlone:
      break;
  }
  return formatted("taken to be all {}, since nothing repeats", work);
}

std::vector<Phase> find_phases(const LaunchTimeline& timeline, std::vector<Run>& runs, std::size_t engines) {
  std::vector<std::string> reasons = set_run_phases(timeline, runs, engines);
  std::vector<Claim> claims;
  claim_builds(timeline, runs, claims);
  // An engine is steady from its first steady inference to its last, and not only during each.
  std::map<std::pair<std::int32_t, std::uint32_t>, std::size_t> latest;
  std::vector<Nanoseconds> build_starts;
  for (const Claim& build : claims) build_starts.push_back(build.start);
  std::ranges::sort(build_starts);
  for (std::size_t id = 0; id < runs.size(); ++id) {
    const Inference& inference = runs[id].inference;
    const auto [entry, is_first] = latest.try_emplace({inference.engine, inference.process}, claims.size());
    if (!is_first && inference.phase == PhaseKind::kSteady &&
        claims[entry->second].kind == PhaseKind::kSteady) {
      Claim& open = claims[entry->second];
      const auto build = std::lower_bound(build_starts.begin(), build_starts.end(), open.end);
      if (build == build_starts.end() || *build > inference.start) {
        open.end = std::max(open.end, inference.end);
        continue;
      }
    }
    // What the start of the recording cut may have been anything.
    if (is_first && !inference.complete) {
      latest.erase(entry);
      continue;
    }
    // In a pipeline an inference is launched while the one before still runs.
    const Nanoseconds start =
        is_first ? inference.start
                 : std::max(inference.start, std::min(claims[entry->second].end, inference.gpu_start));
    entry->second = claims.size();
    claims.push_back(
        {start, inference.end, inference.phase, std::move(reasons[id]), &runs[id], inference.process});
  }
  std::vector<Phase> phases = paint(timeline, claims, InterruptionTest(runs));
  add_setup(timeline, phases);
  count_contents(timeline, runs, phases);
  return phases;
}

}  // namespace layerscope
