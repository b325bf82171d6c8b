#include "analyze/frame/loops.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "analyze/trace/merge.hpp"
#include "analyze/trace/untraced.hpp"

namespace layerscope {
namespace {

// An engine can lead the loop if its turns hold this share of the calls that the best engine's do.
constexpr double kLeastCoverage = 0.8;
// Turns are regular if they differ from their median by less than this share of their mean.
constexpr double kRegularSpread = 0.4;
// A turn this many times the median is a pause, unless more than a tenth of them are so long.
constexpr Nanoseconds kPauseFactor = 20;
// A busy machine holds a thread up for less than this, and that belongs to the frame time that the user sees.
constexpr Nanoseconds kShortestPause = 100'000'000;
constexpr std::size_t kRareDivisor = 10;

bool is_steady_call(const EngineCall& call) {
  return call.run == nullptr ||
         (call.run->inference.complete && call.run->inference.phase == PhaseKind::kSteady);
}

Nanoseconds median_length(std::vector<Nanoseconds> lengths) {
  const auto middle = lengths.begin() + ((std::ssize(lengths) - 1) / 2);
  std::ranges::nth_element(lengths, middle);
  return *middle;
}

// The last of the process's windows that began by then.
const Window* window_before(const std::vector<Window>& windows, std::uint32_t process, Nanoseconds time) {
  const auto later = std::ranges::partition_point(windows, [&](const Window& one) {
    return std::pair(one.process, one.start) <= std::pair(process, time);
  });
  return later != windows.begin() && std::prev(later)->process == process ? &*std::prev(later) : nullptr;
}

bool lies_in_a_window(const std::vector<Window>& windows, std::uint32_t process, Nanoseconds start,
                      Nanoseconds end) {
  const Window* const window = window_before(windows, process, start);
  return window != nullptr && end <= window->end;
}

// A detector runs once a frame, and a classifier for each box or not at all. So the engine that marks the
// frames is the most frequent of those that come at regular times, and among equals the first to run.
std::optional<std::int32_t> leader_of(const Trace& trace, ThreadId thread,
                                      const std::vector<EngineCall>& calls) {
  struct Candidate {
    std::optional<std::size_t> last;  // of its steady calls
    std::size_t covered = 0, first = SIZE_MAX;
    std::vector<Nanoseconds> lengths;
  };
  std::map<std::int32_t, Candidate> candidates;
  std::size_t most_covered = 0;
  for (std::size_t at = 0; at < calls.size(); ++at) {
    Candidate& own = candidates[calls[at].engine];
    own.first = std::min(own.first, at);
    if (calls[at].run == nullptr || !is_steady_call(calls[at])) continue;
    const Nanoseconds since = calls[own.last.value_or(at)].start;
    if (own.last && window_before(trace.windows, thread.first, since) ==
                        window_before(trace.windows, thread.first, calls[at].start)) {
      own.lengths.push_back(calls[at].start - since);
      most_covered = std::max(most_covered, own.covered += at - *own.last);
    }
    own.last = at;
  }
  std::optional<std::int32_t> leader;
  std::tuple<double, std::size_t, std::size_t> best;
  for (const auto& [engine, own] : candidates) {
    if (own.lengths.empty() ||
        static_cast<double>(own.covered) < kLeastCoverage * static_cast<double>(most_covered))
      continue;
    const Nanoseconds median = median_length(own.lengths);
    double sum = 0, distance = 0;
    for (const Nanoseconds length : own.lengths) {
      sum += static_cast<double>(length);
      distance += static_cast<double>(std::abs(length - median));
    }
    // Engines that run equally often differ in their counts by where the recording was cut.
    const std::size_t calls_a_turn =
        (own.covered * kRareDivisor + (own.lengths.size() / 2)) / own.lengths.size();
    const std::tuple rank(std::max(kRegularSpread, sum > 0 ? distance / sum : 0), calls_a_turn, own.first);
    if (!leader || rank < best) std::tie(leader, best) = std::pair(engine, rank);
  }
  return leader;
}

class TurnFinder {
 public:
  TurnFinder(const Trace& trace, ThreadId thread) : trace_(trace), process_(thread.first) {
    for (const FunctionCall& call : events_of(trace.host.functions, thread))
      first_function_ = std::min(first_function_, call.end);
  }

  [[nodiscard]] std::vector<Turn> find(const std::vector<EngineCall>& calls, std::int32_t leader) const {
    std::vector<std::size_t> leads;
    for (std::size_t at = 0; at < calls.size(); ++at) {
      if (calls[at].engine == leader) leads.push_back(at);
    }
    std::vector<Turn> turns;
    for (std::size_t at = 0; at + 1 < leads.size(); ++at) {
      const auto inside = std::span(calls).subspan(leads[at], leads[at + 1] - leads[at] + 1);
      const std::optional<Turn::Seen> seen = how_seen(inside);
      if (!seen) continue;
      Turn& turn = turns.emplace_back(Turn{inside.front().start, inside.back().start, *seen});
      // A function around an engine is recorded only if it both began and returned under the hook.
      turn.functions = functions_in(turn, at > 0 ? calls[leads[at - 1]].end : 0,
                                    at + 2 < leads.size() ? calls[leads[at + 2]].start : kLatestTime);
    }
    return turns;
  }

 private:
  // Null unless all of these calls are steady, and were seen alike.
  [[nodiscard]] std::optional<Turn::Seen> how_seen(std::span<const EngineCall> calls) const {
    const bool is_traced = calls.front().run != nullptr;
    const Nanoseconds start = calls.front().start, end = calls.back().start;
    const auto is_alike = [&](const EngineCall& call) {
      return is_steady_call(call) && (call.run != nullptr) == is_traced;
    };
    if (!std::ranges::all_of(calls, is_alike) ||
        window_before(trace_.windows, process_, start) != window_before(trace_.windows, process_, end))
      return std::nullopt;
    if (is_traced) return Turn::Seen::kTraced;
    return lies_in_a_window(trace_.host.rest_windows, process_, start, end) ? Turn::Seen::kHostOnly
                                                                            : Turn::Seen::kNotAtAll;
  }

  [[nodiscard]] Turn::Functions functions_in(const Turn& turn, Nanoseconds from, Nanoseconds until) const {
    const std::vector<Window>& windows = trace_.host.python_windows;
    if (first_function_ <= turn.start && lies_in_a_window(windows, process_, from, until))
      return Turn::Functions::kRecorded;
    const Window* const latest = window_before(windows, process_, turn.end);
    return latest == nullptr || latest->end < from ? Turn::Functions::kOff : Turn::Functions::kPartly;
  }

  const Trace& trace_;
  std::uint32_t process_;
  Nanoseconds first_function_ = kLatestTime;  // a new thread gets the hook a little late
};

std::int64_t drop_pauses(std::vector<Turn>& turns) {
  std::vector<Nanoseconds> lengths(turns.size());
  std::ranges::transform(turns, lengths.begin(), &Turn::length);
  const Nanoseconds median = median_length(std::move(lengths));
  const auto is_pause = [&](const Turn& turn) {
    return turn.length() >= kShortestPause && turn.length() / kPauseFactor > median;
  };
  const auto pauses = static_cast<std::size_t>(std::ranges::count_if(turns, is_pause));
  if (pauses > std::max<std::size_t>(1, turns.size() / kRareDivisor)) return 0;
  return static_cast<std::int64_t>(std::erase_if(turns, is_pause));
}

}  // namespace

EngineCalls find_engine_calls(const LaunchTimeline& timeline, const std::vector<Run>& runs) {
  EngineCalls threads;
  for (const Run& run : runs) {
    const Launch& first = timeline.launches[run.ops.front()];
    if (!first.has_thread) continue;
    EngineCall call{first.time, std::max(first.time, run.inference.enqueue_end), run.inference.engine, &run};
    if (run.bounds == Bounds::kEnqueueRange)
      std::tie(call.start, call.end) =
          std::pair(timeline.ranges.range(run.range).start, timeline.ranges.range(run.range).end);
    threads[{run.inference.process, run.inference.thread}].push_back(call);
  }
  const std::vector<std::int32_t> engines = engines_of_watched(timeline, runs);
  for (std::size_t at = 0; at < engines.size(); ++at) {
    const WatchedInference& watched = timeline.trace.watched[at];
    if (!watched.traced && engines[at] != kNoId)
      threads[{watched.process, watched.thread}].push_back({watched.start, watched.end, engines[at]});
  }
  for (auto& [thread, calls] : threads) {
    std::ranges::stable_sort(calls, {}, &EngineCall::start);
    // One thread may interleave the launches of two models.
    for (std::size_t at = 1; at < calls.size(); ++at)
      calls[at - 1].end = std::min(calls[at - 1].end, calls[at].start);
  }
  return threads;
}

Loops find_loops(const Trace& trace, const EngineCalls& calls) {
  std::map<ThreadId, std::int32_t> leaders;
  std::map<std::int32_t, double> work;
  for (const auto& [thread, own] : calls) {
    const std::optional<std::int32_t> leader = leader_of(trace, thread, own);
    if (!leader) continue;
    leaders[thread] = *leader;
    double& sum = work[*leader];
    for (const EngineCall& call : own)
      sum += call.run != nullptr && is_steady_call(call) ? to_ms(call.run->inference.work) : 0;
  }
  if (work.empty()) return {};
  Loops loops{.leader =
                  std::ranges::max_element(work, {}, [](const auto& one) { return one.second; })->first};
  for (const auto& [thread, leader] : leaders) {
    if (leader != loops.leader) continue;
    std::vector<Turn> turns = TurnFinder(trace, thread).find(calls.at(thread), leader);
    if (turns.empty()) continue;
    loops.pauses += drop_pauses(turns);
    loops.turns[thread] = std::move(turns);
  }
  return loops;
}

}  // namespace layerscope
