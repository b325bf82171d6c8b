#include "analyze/trace/find_runs.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "analyze/trace/autotuning.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// An inference with eight more kernels than usual, and a tenth more, is tested for autotuning.
constexpr std::size_t kExtraKernels = 8, kExtraKernelsDivisor = 10;
// With no other inference to compare it with, a fifth of its kernels must be timed.
constexpr std::size_t kLoneTimedDivisor = 5;
constexpr Nanoseconds kBuildFactor = 20;  // on the host, a call this much longer than usual built its engine
// A warm-up is slower than 95% of the later inferences, and half as long again or with a fifth more work.
constexpr double kUsualPercentile = 0.95;
constexpr Nanoseconds kLongerDivisor = 2, kMoreWorkDivisor = 5;

using Runs = std::vector<Run*>;

class RunJudge {
 public:
  RunJudge(const LaunchTimeline& timeline, std::vector<Run>& runs)
      : timeline_(timeline), runs_(runs), reasons_(runs.size()) {}

  // An inference that autotunes runs many more kernels than the others do.
  void find_builds(const Runs& own) {
    Runs by_size = own;
    std::ranges::stable_sort(by_size, [](auto* a, auto* b) { return a->kernels.size() < b->kernels.size(); });
    const Run& usual = *by_size[(by_size.size() - 1) / 2];
    const Autotuning normal = find_tuning(timeline_, usual.kernels);
    const std::size_t limit = normal.kernels + std::max(kExtraKernels, normal.kernels / kExtraKernelsDivisor);
    const Nanoseconds usual_length = median_of(own, length_of);
    for (Run* run : own) {
      // TensorRT tunes nothing inside an inference, whatever its kernels look like.
      if (run->range != kNoId && timeline_.ranges[run->range].is_tensorrts) continue;
      const bool has_builders =
          std::ranges::any_of(run->kernels, [&](OpId id) { return timeline_.is_builders(id); });
      if (has_builders || run->kernels.size() >= limit || own.size() == 1) {
        const Autotuning tuning = find_tuning(timeline_, run->kernels);
        const bool more =
            own.size() == 1
                ? kLoneTimedDivisor * tuning.timed_repeats >= tuning.kernels &&
                      tuning.repeated_variety >= kLeastTactics
                : tuning.timed_repeats >= normal.timed_repeats + kLeastTimedRepeats ||
                      (tuning.variety > normal.variety &&
                       2 * tuning.repeats >= 2 * normal.repeats + tuning.kernels - normal.kernels);
        if (has_builders || (more && !timeline_.on_host))
          set(*run, PhaseKind::kBuild, "autotuning inside an inference: " + tuning.evidence());
      }
      constexpr Nanoseconds kShortestBuild = 1'000'000'000;
      if (timeline_.on_host && length_of(*run) > std::max(kShortestBuild, kBuildFactor * usual_length) &&
          calls_tensorrt(*run)) {
        set(*run, PhaseKind::kBuild,
            formatted("a TensorRT node ran for {} ms in an inference that usually takes {}",
                      format_ms(to_ms(length_of(*run))), format_ms(to_ms(usual_length))));
      }
    }
  }

  void find_named_warm_up(const Runs& own) {
    const auto named = [&](const Run* run) {
      const std::int32_t range = timeline_.launches[run->kernels.front()].range;
      return range != kNoId && timeline_.ranges[range].warming;
    };
    for (Run* run : own) {
      if (named(run) && is_steady(*run)) set(*run, PhaseKind::kWarmup, "inside a range named as a warm-up");
    }
  }

  // `own` are one process's. A graph is captured after a few plain runs, which may be another engine
  // to us when the graph was recorded without its nodes.
  void find_runs_before_graph(const Runs& own) {
    std::map<std::int32_t, Runs> engines;
    for (Run* run : own) engines[run->inference.engine].push_back(run);
    const auto opaque = std::ranges::find_if(own, [&](const Run* run) {
      return timeline_.ops[run->kernels.front()].kind == GpuOpKind::kWholeGraph;
    });
    for (const auto& [unused, runs] : engines) {
      const auto graph = std::ranges::find_if(runs, [](const Run* run) { return run->inference.graph; });
      const bool replaced = graph != runs.end() ? runs.back()->inference.graph
                                                : opaque != own.end() && runs.back()->inference.start <
                                                                             (*opaque)->inference.start;
      for (auto run = runs.begin(); replaced && run != graph; ++run) {
        if (is_steady(**run))
          set(**run, PhaseKind::kWarmup, "plain launches before the CUDA graph took over");
      }
    }
  }

  // The first inferences, and those after a build, while they are slower than any of the later half.
  void find_slow_starts(const Runs& own) {
    Runs steady;
    std::ranges::copy_if(own, std::back_inserter(steady), [](const Run* run) { return is_steady(*run); });
    if (steady.size() < 2) return;
    const Runs later(steady.begin() + static_cast<std::ptrdiff_t>(steady.size() / 2), steady.end());
    const auto work_of = [](const Run& run) { return run.inference.work; };
    const Nanoseconds length = median_of(later, length_of);
    const Nanoseconds longest =
        std::max(length + length / kLongerDivisor, percentile_of(later, length_of, kUsualPercentile));
    const Nanoseconds work = median_of(later, work_of);
    const Nanoseconds most_work =
        std::max(work + work / kMoreWorkDivisor, percentile_of(later, work_of, kUsualPercentile));
    bool starting = true;
    for (Run* run : own) {
      if (run == later.front()) break;
      if (run->inference.phase == PhaseKind::kBuild) starting = true;
      if (!is_steady(*run)) continue;
      starting = starting && (length_of(*run) > longest || work_of(*run) > most_work);
      if (!starting) continue;
      const bool longer = length_of(*run) > longest;
      set(*run, PhaseKind::kWarmup,
          formatted("the first took {} ms{}, against {} ms later",
                    format_ms(to_ms(longer ? length_of(*run) : work_of(*run))), longer ? "" : " of work",
                    format_ms(to_ms(longer ? length : work))));
    }
  }

  // What a program does around its first inferences is often done for the first time too, as when it imports
  // a module or compiles a kernel. `own` are one thread's runs of one engine.
  void find_slow_first_frames(const Runs& own) {
    constexpr std::size_t kFirstFrames = 3, kFewestLater = 2;
    constexpr Nanoseconds kSlowerFactor = 3, kLeastExcess = 5'000'000;
    constexpr double kLongTurnPercentile =
        0.85;  // an engine that runs for each box has short turns and long ones
    if (own.size() < 2 * kFewestLater + 1) return;
    std::map<const Run*, Nanoseconds> turns;
    for (std::size_t at = 0; at + 1 < own.size(); ++at) {
      const bool is_unbroken =
          timeline_.window_of(own[at]->kernels.front()) == timeline_.window_of(own[at + 1]->kernels.front());
      turns[own[at]] = is_unbroken ? own[at + 1]->inference.start - own[at]->inference.start : 0;
    }
    const auto turn_of = [&](const Run& run) { return turns[&run]; };
    const std::size_t half = (own.size() - 1) / 2;
    const Runs later(own.begin() + static_cast<std::ptrdiff_t>(half), own.end() - 1);
    const Nanoseconds usual = median_of(later, turn_of);
    const Nanoseconds longest = std::max({kSlowerFactor * usual, usual + kLeastExcess,
                                          2 * percentile_of(later, turn_of, kLongTurnPercentile)});
    std::size_t end = 0;
    for (std::size_t at = 0; at < half && (at < kFirstFrames || at == end); ++at) {
      if (turn_of(*own[at]) > longest) end = at + 1;
    }
    for (Run* run : std::span(own).first(end)) {
      if (!is_steady(*run)) continue;
      set(*run, PhaseKind::kWarmup,
          formatted("a first frame took {} ms, against {} ms later", format_ms(to_ms(turn_of(*own[end - 1]))),
                    format_ms(to_ms(usual))));
    }
  }

  // A program with several models runs each a few times, in turn, before it starts in earnest.
  void find_runs_before_other_builds(const std::vector<Runs>& engines) {
    Nanoseconds all_built = 0;
    for (const Runs& own : engines) {
      if (!own.empty() && own.front()->inference.phase == PhaseKind::kBuild)
        all_built = std::max(all_built, own.front()->inference.start);
    }
    for (const Runs& own : engines) {
      const auto early =
          std::ranges::count_if(own, [&](const Run* run) { return run->inference.end <= all_built; });
      if (2 * static_cast<std::size_t>(early) >= own.size()) continue;
      for (Run* run : std::span(own).first(static_cast<std::size_t>(early))) {
        if (is_steady(*run)) set(*run, PhaseKind::kWarmup, "ran before the last engine was built");
      }
    }
  }

  std::vector<std::string> take_reasons() { return std::move(reasons_); }

 private:
  static bool is_steady(const Run& run) { return run.inference.phase == PhaseKind::kSteady; }

  // Uses the time on the GPU if there is one, as a wait behind other inferences is not the run's own.
  static Nanoseconds length_of(const Run& run) {
    const Inference& inference = run.inference;
    return inference.gpu_end > inference.gpu_start ? inference.gpu_end - inference.gpu_start
                                                   : inference.end - inference.start;
  }

  template <typename Measure>
  static Nanoseconds percentile_of(const Runs& runs, Measure measure, double share) {
    std::vector<Nanoseconds> values(runs.size());
    std::transform(runs.begin(), runs.end(), values.begin(), [&](const Run* run) { return measure(*run); });
    const auto place =
        values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    std::nth_element(values.begin(), place, values.end());
    return *place;
  }

  template <typename Measure>
  static Nanoseconds median_of(const Runs& runs, Measure measure) {
    return percentile_of(runs, measure, 0.49);
  }

  [[nodiscard]] bool calls_tensorrt(const Run& run) const {
    return std::ranges::any_of(run.kernels, [&](OpId id) {
      const Range& range = timeline_.ranges.range(timeline_.launches[id].range);
      const StringPool& strings = timeline_.trace.strings;
      return contains_nocase(strings[range.domain], "tensorrt") || contains(strings[range.op_type], "TRT");
    });
  }

  void set(Run& run, PhaseKind phase, std::string reason) {
    run.inference.phase = phase;
    reasons_[static_cast<std::size_t>(&run - runs_.data())] = std::move(reason);
  }

  const LaunchTimeline& timeline_;
  std::vector<Run>& runs_;
  std::vector<std::string> reasons_;
};

}  // namespace

std::vector<std::string> set_run_phases(const LaunchTimeline& timeline, std::vector<Run>& runs,
                                        std::size_t engines) {
  std::vector<Runs> by_engine(engines);
  std::map<std::uint32_t, Runs> by_process;
  std::map<std::tuple<std::int32_t, std::int32_t, std::uint32_t>, Runs> alike;
  std::map<std::tuple<std::int32_t, std::uint32_t, std::uint32_t>, Runs> in_thread;
  for (Run& run : runs) {
    if (!run.inference.complete) continue;
    by_engine[static_cast<std::size_t>(run.inference.engine)].push_back(&run);
    by_process[run.inference.process].push_back(&run);
    in_thread[{run.inference.engine, run.inference.process, run.inference.thread}].push_back(&run);
    alike[{run.inference.engine, run.inference.shape, run.inference.process}].push_back(&run);
  }
  RunJudge judge(timeline, runs);
  for (const Runs& own : by_engine) {
    if (own.empty()) continue;
    judge.find_builds(own);
    judge.find_named_warm_up(own);
  }
  for (const auto& [unused, own] : by_process) judge.find_runs_before_graph(own);
  judge.find_runs_before_other_builds(by_engine);
  if (!timeline.trace.warmed_up) {
    for (const auto& [unused, own] : alike) judge.find_slow_starts(own);
    for (const auto& [unused, own] : in_thread) judge.find_slow_first_frames(own);
  }
  return judge.take_reasons();
}

}  // namespace layerscope
