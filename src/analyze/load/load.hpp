#pragma once

#include <functional>
#include <vector>

#include "model/budget_check.hpp"
#include "model/profile.hpp"

// What an engine does under load, a file each.
namespace layerscope {

// Picks the best point, and says what ends the growth and how to deploy it.
void judge_load(Load& load, bool uses_cuda_graph);
// Of the points that `counts`, the one with the most items a second. Of two that are as fast, it takes the
// lighter.
std::optional<int> fastest_point(const Load& load, const std::function<bool(const LoadPoint&)>& counts);
std::vector<HostSettings> settings_for_hosts(const Load& load, bool uses_cuda_graph);

// A generating program's prefill and decode, and how inferences that ran side by side slowed each other.
void add_load_in_trace(LayerList& profile);

// Throws if the run lacks a figure that is asked for, or did not end well.
BudgetCheck check_budgets(const Profile& profile, const Budgets& budgets);

}  // namespace layerscope
