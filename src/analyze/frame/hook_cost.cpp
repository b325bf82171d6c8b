#include "analyze/frame/hook_cost.hpp"

#include <algorithm>
#include <numeric>

#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// What the hook adds to a call on a server (docs/benchmarks.md), and the most that it can on a slow board.
constexpr double kUsualMsACall = 0.0002, kMostMsACall = 0.003;
// Below this share of the frame, the difference between two sets of frames is only their drift.
constexpr double kTellingShare = 0.1;
// The time after an engine is compared only if it holds this share of the calls. The rest would add its
// noise.
constexpr double kShareOfCalls = 0.2;
constexpr std::size_t kFewestUnhooked = 5;

// The hook's work, counted in calls. It takes about two fifths of the time of a loop that it slows.
double load_of(const ThreadTimes& times) {
  constexpr double kShareOfALoop = 0.4;
  return std::max(0.0, times.python_calls) + (times.python_loops * kShareOfALoop / kUsualMsACall);
}

// Each turn's time from the start of a chosen engine's call to the start of the next call.
template <typename IsChosen>
std::vector<double> times_after(const EngineCalls& calls, const TurnsByThread& turns,
                                const IsChosen& is_chosen) {
  std::vector<double> times;
  for (const auto& [thread, own] : turns) {
    const std::vector<EngineCall>& all = calls.at(thread);
    for (const Turn& turn : own) {
      double& ms = times.emplace_back();
      for (auto call = std::ranges::lower_bound(all, turn.start, {}, &EngineCall::start);
           call->start < turn.end; ++call)
        ms += is_chosen(call->engine) ? to_ms(std::next(call)->start - call->start) : 0;
    }
  }
  return times;
}

void shorten(Stage& stage, double cost_ms, Basis basis) {
  constexpr double kMostOfIt = 0.95, kUnnoticed = 0.99;
  const double taken = std::min(cost_ms, kMostOfIt * stage.awake_ms());
  if (taken <= 0) return;
  const double left = 1 - (taken / stage.mean_ms);
  for (StagePart& part : stage.parts) part.mean_ms *= left;
  stage.mean_ms -= taken;
  if (stage.cpu_ms) *stage.cpu_ms -= taken;
  if (left < kUnnoticed) stage.basis = basis;
}

void add_idle_time(Stage& stage, double ms) {
  ms = std::max(ms, -stage.idle_ms);
  if (ms == 0 || !stage.cpu_ms) return;
  stage.idle_ms += ms;
  stage.wait_ms = std::max(0.0, stage.wait_ms.value_or(0) + ms);
  stage.mean_ms = *stage.wait_ms + stage.cpu_ms.value_or(0);
  for (StagePart& part : stage.parts) part.mean_ms = std::min(part.mean_ms, stage.mean_ms);
  stage.basis = std::max(stage.basis, Basis::kDerived);
}

// Threads wait for each other, so one that the hook slowed has changed the others' waits too.
void settle_waits(std::vector<LaneStages::Found>& stages, double frame_ms) {
  double loop_ms = 0;
  Stage* idlest = &stages.front().stage;
  for (LaneStages::Found& one : stages) {
    Stage& stage = one.stage;
    if (stage.lane > 0) {
      add_idle_time(stage,
                    std::min(0.0, (frame_ms * static_cast<double>(one.threads.size())) - stage.mean_ms));
    } else {
      loop_ms += stage.mean_ms;
      if (stage.idle_ms > idlest->idle_ms) idlest = &stage;
    }
  }
  add_idle_time(*idlest, frame_ms - loop_ms);
}

}  // namespace

std::optional<HookCost> find_hook_cost(const EngineCalls& calls, const TurnsByThread& hooked,
                                       const TurnsByThread& unhooked,
                                       const std::map<std::int32_t, ThreadTimes>& python_after) {
  std::map<std::int32_t, double> calls_after;
  for (const auto& [engine, times] : python_after) calls_after[engine] = load_of(times);
  const auto any = [](std::int32_t /*engine*/) { return true; };
  const std::vector<double> hooked_ms = times_after(calls, hooked, any),
                            unhooked_ms = times_after(calls, unhooked, any);
  double all_calls = 0, chosen_calls = 0;
  for (const auto& [engine, count] : calls_after) all_calls += count;
  if (all_calls * kUsualMsACall <= kTellingShare * std::reduce(hooked_ms.begin(), hooked_ms.end()))
    return std::nullopt;
  const auto is_chosen = [&](std::int32_t engine) {
    return calls_after.contains(engine) && calls_after.at(engine) >= kShareOfCalls * all_calls;
  };
  for (const auto& [engine, count] : calls_after) chosen_calls += is_chosen(engine) ? count : 0;
  if (unhooked_ms.size() < kFewestUnhooked || chosen_calls <= 0) return HookCost{kUsualMsACall};
  const auto mean = [&](const TurnsByThread& turns) {
    return spread_of(times_after(calls, turns, is_chosen)).mean.value_or(0);
  };
  const double ms_a_call =
      (mean(hooked) - mean(unhooked)) * static_cast<double>(hooked_ms.size()) / chosen_calls;
  return HookCost{std::clamp(ms_a_call, 0.0, kMostMsACall), Basis::kDerived, spread_of(unhooked_ms).mean};
}

void take_out(const HookCost& cost, std::vector<LaneStages::Found>& stages,
              std::vector<std::string>& warnings) {
  const auto calls_of = [](const LaneStages::Found& one) { return load_of(one.timed); };
  for (LaneStages::Found& one : stages) {
    // A loop may have spent its time in NumPy's operators, so only a measurement is reason to shorten it.
    const double calls = cost.unhooked_ms ? calls_of(one) : std::max(0.0, one.timed.python_calls);
    shorten(one.stage, cost.ms_a_call * calls, cost.basis);
  }
  if (cost.unhooked_ms && stages.back().stage.lane > 0) settle_waits(stages, *cost.unhooked_ms);
  if (cost.unhooked_ms) return;
  warnings.push_back(
      formatted("Naming Python's functions may have slowed {}, by an amount that is not measured. A run of "
                "50 frames or "
                "more measures it.",
                quoted_name(std::ranges::max_element(stages, {}, calls_of)->stage.name)));
}

}  // namespace layerscope
