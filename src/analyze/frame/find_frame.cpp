#include "analyze/frame/find_frame.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "analyze/frame/hook_cost.hpp"
#include "analyze/frame/lane_stages.hpp"
#include "analyze/trace/merge.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {
namespace {

using Found = LaneStages::Found;
using Seen = Turn::Seen;
using Functions = Turn::Functions;

// Fewer turns of a kind say too little to be preferred to the traced ones.
constexpr std::size_t kFewestTurns = 5;
// With less of the frame than this outside its one engine, a program is only that engine.
constexpr double kLeastOtherShare = 0.1;
constexpr double kSmallestStageBeside = 0.03;
constexpr std::size_t kMostThreadsBeside = 256;

struct TurnKind {
  Seen seen;
  std::optional<Functions> functions;

  bool operator()(const Turn& turn) const {
    return turn.seen == seen && functions.value_or(turn.functions) == turn.functions && turn.length() > 0;
  }
};

// Without the thread's CPU clock, code that calls no engine may as well have slept. Only its name can tell.
void leave_cpu_time_unknown(Stage& stage) {
  if (stage.kind == StageKind::kEngine || stage.kind == StageKind::kCopies) return;
  if (stage.kind == StageKind::kNamed && activity_named(stage.name) == Activity::kWaiting)
    stage.idle_ms = stage.cpu_ms.value_or(0);
  stage.cpu_ms.reset();
}

class FrameFinder {
 public:
  FrameFinder(const LaunchTimeline& timeline, const std::vector<Run>& runs)
      : timeline_(timeline),
        calls_(find_engine_calls(timeline, runs)),
        loops_(find_loops(timeline.trace, calls_)),
        in_engine_(timeline.ops.size()) {
    std::set<std::int32_t> engines;
    for (const Run& run : runs) {
      for (const OpId id : run.ops) in_engine_[id] = true;
      if (run.inference.reported) engines.insert(run.inference.engine);
    }
    has_several_engines_ = engines.size() > 1;
    for (OpId id = 0; id < timeline.ops.size(); ++id) {
      if (timeline.launches[id].has_thread)
        ops_[{timeline.ops[id].process, timeline.launches[id].thread}].push_back(id);
    }
    if (count_of({Seen::kTraced, Functions::kRecorded}) > 0) traced_.functions = Functions::kRecorded;
    const TurnKind rested{Seen::kHostOnly, traced_.functions};
    timed_ = count_of(rested) >= kFewestTurns ? rested : traced_;
  }

  std::optional<Frame> find(std::vector<std::string>& warnings) {
    if (count_of(traced_) == 0) return std::nullopt;
    Frame frame{.count = count_of(timed_), .includes_profiler = timed_.seen == Seen::kTraced};
    std::vector<Found> found = loop_stages(frame);
    std::vector<Found> beside = stages_beside(frame);
    double code_ms = 0;
    for (const Found& one : found) code_ms += one.timed.wall - one.timed.with_gpu;
    const bool is_only_an_engine = !has_several_engines_ && !has_ranges_ && beside.empty();
    if (found.size() + beside.size() < 2 ||
        (is_only_an_engine && code_ms < kLeastOtherShare * mean_of(timed_)))
      return std::nullopt;
    extend(found, beside);
    if (hook_cost_) take_out(*hook_cost_, found, warnings);
    add_stages(std::move(found), frame);
    if (loops_.pauses > 0) {
      warnings.push_back(formatted("The stages leave out {} of over 20 times the usual frame.",
                                   counted(loops_.pauses, "pause")));
    }
    return frame;
  }

 private:
  [[nodiscard]] std::vector<Turn> turns_of(TurnKind kind) const {
    std::vector<Turn> all;
    for (const auto& [thread, turns] : loops_.turns)
      std::ranges::copy_if(turns, std::back_inserter(all), kind);
    return all;
  }
  [[nodiscard]] std::size_t count_of(TurnKind kind) const { return turns_of(kind).size(); }

  static double sum_ms(const std::vector<Turn>& turns) {
    double sum = 0;
    for (const Turn& turn : turns) sum += to_ms(turn.length());
    return sum;
  }
  [[nodiscard]] double mean_of(TurnKind kind) const {
    return sum_ms(turns_of(kind)) / static_cast<double>(count_of(kind));
  }

  // The time that those turns cover, as turns that lie apart.
  [[nodiscard]] std::vector<Turn> covered_by(TurnKind kind) const {
    std::vector<Turn> turns = turns_of(kind), apart;
    std::ranges::sort(turns, {}, &Turn::start);
    for (Turn turn : turns) {
      if (!apart.empty()) turn.start = std::max(turn.start, apart.back().end);
      if (turn.length() > 0) apart.push_back(turn);
    }
    return apart;
  }

  template <typename Test>
  [[nodiscard]] TurnsByThread turns_by_thread(const Test& test) const {
    TurnsByThread chosen;
    for (const auto& [thread, turns] : loops_.turns)
      std::ranges::copy_if(turns, std::back_inserter(chosen[thread]), test);
    return chosen;
  }

  // Whether a turn was recorded as the timed ones were, but for Python's hook.
  [[nodiscard]] bool is_unhooked(const Turn& turn) const {
    return turn.functions == Functions::kOff &&
           (turn.seen == Seen::kTraced) == (timed_.seen == Seen::kTraced);
  }

  // Gives whether the thread shows when it slept.
  bool add_thread(LaneStages& lane, ThreadId thread, std::int32_t leader, Nanoseconds longest,
                  const ChosenTurns& turns) {
    const std::vector<EngineCall>& calls = calls_[thread];
    const ThreadUse use(timeline_, thread, calls, ops_[thread], in_engine_);
    lane.add_thread(
        thread, calls,
        find_named_spans(timeline_, thread, calls, leader, longest, traced_.functions.has_value()), use,
        turns);
    return use.shows_sleep();
  }

  std::vector<Found> finish(LaneStages& lane, const Frame& frame) {
    std::vector<Found> found =
        lane.finish(static_cast<double>(count_of(timed_)), static_cast<double>(count_of(traced_)),
                    mean_of(timed_), has_several_engines_);
    for (Found& one : found) {
      if (!frame.shows_idling) leave_cpu_time_unknown(one.stage);
    }
    has_ranges_ = has_ranges_ || lane.tree().has_ranges();
    has_functions_ = has_functions_ || lane.tree().has_functions();
    return found;
  }

  std::vector<Found> loop_stages(Frame& frame) {
    LaneStages lane(timeline_);
    for (const auto& [thread, turns] : loops_.turns) {
      ChosenTurns chosen;
      std::ranges::copy_if(turns, std::back_inserter(chosen.timed), timed_);
      std::ranges::copy_if(turns, std::back_inserter(chosen.traced), traced_);
      frame.shows_idling = add_thread(lane, thread, loops_.leader, kLatestTime, chosen) || frame.shows_idling;
    }
    std::vector<Found> found = finish(lane, frame);
    hook_cost_ = find_hook_cost(calls_, turns_by_thread(timed_),
                                turns_by_thread([&](const Turn& turn) { return is_unhooked(turn); }),
                                lane.python_after);
    const double start = lane.frame_start();
    std::ranges::stable_sort(found, {}, [&](const Found& one) {
      // The turn begins inside the leading engine's stage, whose position is therefore no guide.
      if (is_among(one.stage.engines, loops_.leader)) return 0.0;
      return one.stage.kind == StageKind::kOther ? 1 : one.position - (one.position >= start ? 1 : 0);
    });
    return found;
  }

  [[nodiscard]] std::set<ThreadId> threads_beside() const {
    std::set<std::uint32_t> processes;
    for (const auto& [thread, turns] : loops_.turns) processes.insert(thread.first);
    std::set<ThreadId> threads;
    const auto add = [&](ThreadId thread) {
      if (processes.contains(thread.first) && !loops_.turns.contains(thread) &&
          threads.size() < kMostThreadsBeside)
        threads.insert(thread);
    };
    for (const auto& [thread, calls] : calls_) add(thread);
    for (const FunctionCall& call : timeline_.trace.host.functions) add({call.process, call.thread});
    for (std::int32_t id = 0; id < timeline_.ranges.size(); ++id) {
      if (timeline_.ranges[id].is_users)
        add({timeline_.ranges.range(id).process, timeline_.ranges.range(id).thread});
    }
    return threads;
  }

  // What other threads work at while the loop runs. Their idle time is no part of a frame.
  std::vector<Found> stages_beside(const Frame& frame) {
    const ChosenTurns turns{covered_by(timed_), covered_by(traced_)};
    const double frame_ms = mean_of(timed_);
    // A longer span is the thread's own loop.
    const auto longest = static_cast<Nanoseconds>(1e6 * std::max(2 * frame_ms, sum_ms(turns.traced) / 4));
    LaneStages lane(timeline_);
    for (const ThreadId& thread : threads_beside()) add_thread(lane, thread, kNoId, longest, turns);
    std::vector<Found> found = finish(lane, frame);
    std::erase_if(found, [&](const Found& one) {
      const Stage& stage = one.stage;
      const bool is_large = stage.mean_ms - stage.idle_ms >= kSmallestStageBeside * frame_ms;
      return stage.kind != StageKind::kEngine && (stage.kind != StageKind::kNamed || !is_large);
    });
    std::map<ThreadId, int> lanes;
    for (Found& one : found)
      one.stage.lane = lanes.try_emplace(*one.threads.begin(), std::ssize(lanes) + 1).first->second;
    std::ranges::stable_sort(found, {}, [](const Found& one) { return one.stage.lane; });
    return found;
  }

  void add_stages(std::vector<Found> found, Frame& frame) const {
    // How many frames are under way at once.
    const double at_once = sum_ms(turns_of(timed_)) / sum_ms(covered_by(timed_));
    std::map<std::string, int> namesakes;
    for (const Found& one : found) ++namesakes[one.stage.name];
    std::map<int, double> engine_ms;  // by lane
    frame.kernel_ms = 0;
    for (Found& one : found) {
      Stage& stage = one.stage;
      if (namesakes[stage.name] > 1 && !stage.engines.empty() && has_several_engines_)
        stage.name += formatted(" (engine {})", stage.engines.front());
      stage.threads = stage.lane == 0 ? std::max(1, static_cast<int>(std::lround(at_once)))
                                      : static_cast<int>(one.threads.size());
      engine_ms[stage.lane] += (one.timed.in_engines + stage.engine_wait_ms) / stage.threads;
      *frame.kernel_ms += one.traced.kernels;
      for (StageSpan& span : one.spans) span.stage = static_cast<std::int32_t>(frame.stages.size());
      extend(frame.spans, one.spans);
      frame.stages.push_back(std::move(stage));
    }
    std::ranges::sort(frame.spans, {},
                      [](const StageSpan& s) { return std::tuple(s.process, s.thread, s.start); });
    frame.period_ms = frame.mean_ms() / at_once;
    frame.is_pipeline = frame.has_lanes() || frame.stages.front().threads > 1;
    frame.engine_ms = most_from_engines(frame, engine_ms);
    frame.source = has_ranges_ && has_functions_ ? "NVTX ranges and Python's functions"
                   : has_ranges_                 ? "NVTX ranges"
                   : has_functions_              ? "Python's functions"
                                                 : "the engine's calls";
  }

  // No lane can turn faster than the work that it has beside its engines.
  static double most_from_engines(const Frame& frame, const std::map<int, double>& engine_ms) {
    std::map<int, double> left;
    for (const Stage& stage : frame.stages) {
      // A loop that is alone may sleep for a fixed time. Beside other lanes it may be waiting for them.
      left[stage.lane] += (stage.mean_ms - (frame.has_lanes() ? stage.idle_ms : 0)) / stage.threads;
    }
    double busiest = 0, in_engines = 0;
    for (const auto& [lane, ms] : engine_ms) {
      busiest = std::max(busiest, left[lane] - ms);
      in_engines += ms;
    }
    return std::clamp(frame.turn_ms() - busiest, 0.0, std::max(0.0, in_engines));
  }

  const LaunchTimeline& timeline_;
  EngineCalls calls_;
  Loops loops_;
  std::vector<bool> in_engine_;  // by op
  std::map<ThreadId, std::vector<OpId>> ops_;
  std::optional<HookCost> hook_cost_;
  TurnKind traced_{Seen::kTraced, std::nullopt}, timed_ = traced_;
  bool has_several_engines_ = false, has_ranges_ = false, has_functions_ = false;
};

}  // namespace

std::optional<Frame> find_frame(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                                std::vector<std::string>& warnings) {
  // A framework's own trace has operators, which are the model's and not the program's.
  const Trace& trace = timeline.trace;
  if (timeline.on_host || trace.coarse_starts || !trace.framework.empty()) return std::nullopt;
  return FrameFinder(timeline, runs).find(warnings);
}

}  // namespace layerscope
