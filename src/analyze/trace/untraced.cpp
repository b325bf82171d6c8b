#include "analyze/trace/untraced.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/format.hpp"

namespace layerscope {
namespace {

// A wait gives the latency if, in this share of the traced inferences, it ends with the inference's work.
// In a pipeline it is for an earlier inference, and a busy host comes to it late.
constexpr double kPromptShare = 0.9;
constexpr Nanoseconds kWakingTime = 100'000;

using SequenceKey = std::pair<std::uint32_t, std::uint64_t>;  // with its process

struct WatchedEngine {
  std::vector<double> enqueue_ms, latency_ms, traced_latency_ms;
  std::size_t traced = 0;
};

const WatchedInference* watched_as(const LaunchTimeline& timeline, const Run& run) {
  const Inference& own = run.inference;
  const Nanoseconds time = timeline.launches[run.kernels.front()].time;
  const std::vector<WatchedInference>& all = timeline.trace.watched;
  const auto later = std::ranges::partition_point(all, [&](const WatchedInference& one) {
    return std::tuple(one.process, one.thread, one.start) <= std::tuple(own.process, own.thread, time);
  });
  if (later == all.begin()) return nullptr;
  const WatchedInference& one = *std::prev(later);
  return one.process == own.process && one.thread == own.thread && time <= one.end ? &one : nullptr;
}

bool is_awaited_promptly(const LaunchTimeline& timeline, const Run& run, const WatchedInference& watched) {
  if (!watched.latency) return false;
  const Nanoseconds awaited = watched.start + *watched.latency;
  return awaited >= timeline.ops[run.kernels.back()].end &&
         awaited <= run.inference.end + std::max(kWakingTime, *watched.latency / 10);
}

// The engines that ran each sequence in a steady inference. One that ran at several shapes counts as kNoId.
std::map<SequenceKey, std::set<std::int32_t>> owners_of_sequences(const LaunchTimeline& timeline,
                                                                  const std::vector<Run>& runs,
                                                                  bool tells_shapes_apart) {
  std::map<SequenceKey, std::set<std::int32_t>> owners;
  for (const Run& run : runs) {
    const WatchedInference* const watched = watched_as(timeline, run);
    if (watched == nullptr) continue;
    auto& own = owners[{watched->process, watched->sequence}];
    if (!run.inference.complete || run.inference.phase != PhaseKind::kSteady) continue;
    own.insert(run.inference.shape == kNoId || !tells_shapes_apart ? run.inference.engine : kNoId);
  }
  return owners;
}

}  // namespace

std::vector<std::int32_t> engines_of_watched(const LaunchTimeline& timeline, const std::vector<Run>& runs) {
  const auto owners = owners_of_sequences(timeline, runs, false);
  std::vector<std::int32_t> engines;
  for (const WatchedInference& watched : timeline.trace.watched) {
    const auto found = owners.find({watched.process, watched.sequence});
    engines.push_back(found != owners.end() && found->second.size() == 1 ? *found->second.begin() : kNoId);
  }
  return engines;
}

std::map<std::int32_t, Untraced> time_untraced(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                                               std::vector<std::string>& warnings) {
  if (std::ranges::all_of(timeline.trace.watched, &WatchedInference::traced)) return {};
  const auto owners = owners_of_sequences(timeline, runs, true);
  std::map<std::int32_t, WatchedEngine> engines;
  for (const Run& run : runs) {
    const WatchedInference* const watched = watched_as(timeline, run);
    if (watched == nullptr || !run.inference.complete || run.inference.phase != PhaseKind::kSteady) continue;
    WatchedEngine& engine = engines[run.inference.engine];
    ++engine.traced;
    if (is_awaited_promptly(timeline, run, *watched))
      engine.traced_latency_ms.push_back(to_ms(*watched->latency));
  }

  std::int64_t missed = 0;
  for (const WatchedInference& watched : timeline.trace.watched) {
    if (watched.traced) continue;
    const auto found = owners.find({watched.process, watched.sequence});
    if (found == owners.end()) ++missed;
    if (found == owners.end() || found->second.size() != 1 || found->second.contains(kNoId)) continue;
    WatchedEngine& engine = engines[*found->second.begin()];
    engine.enqueue_ms.push_back(to_ms(watched.end - watched.start));
    if (watched.latency) engine.latency_ms.push_back(to_ms(*watched.latency));
  }
  if (missed > 0) {
    warnings.push_back(formatted(
        "{} of other layers ran only while the recorder rested. To see them, record with --every-inference.",
        counted(missed, "inference")));
  }

  std::map<std::int32_t, Untraced> result;
  for (auto& [id, engine] : engines) {
    if (engine.enqueue_ms.empty()) continue;
    Untraced& untraced = result[id];
    untraced.inferences = std::ssize(engine.enqueue_ms);
    untraced.enqueue = spread_of(std::move(engine.enqueue_ms));
    if (static_cast<double>(engine.traced_latency_ms.size()) <
        kPromptShare * static_cast<double>(engine.traced))
      continue;
    untraced.latency = spread_of(std::move(engine.latency_ms));
    untraced.traced_latency_ms = spread_of(std::move(engine.traced_latency_ms)).mean;
  }
  return result;
}

}  // namespace layerscope
