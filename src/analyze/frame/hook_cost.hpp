#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyze/frame/lane_stages.hpp"

// Python's hook slows a stage by the calls that it makes, and in some versions by its loops. Where that
// matters, it is taken out again.
namespace layerscope {

struct HookCost {
  double ms_a_call = 0;
  Basis basis = Basis::kEstimated;
  std::optional<double> unhooked_ms{};  // the mean frame without the hook
};

// From the frames with the hook and those without, or else an estimate. Null if it is too small to tell.
// `python_after` has the calls and loops in all the hooked turns, by the engine that they followed.
std::optional<HookCost> find_hook_cost(const EngineCalls& calls, const TurnsByThread& hooked,
                                       const TurnsByThread& unhooked,
                                       const std::map<std::int32_t, ThreadTimes>& python_after);

// `stages` are those of the loop, and then those beside it.
void take_out(const HookCost& cost, std::vector<LaneStages::Found>& stages,
              std::vector<std::string>& warnings);

}  // namespace layerscope
