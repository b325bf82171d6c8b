#pragma once

#include <string>
#include <vector>

#include "measure/trial/kinds/kinds.hpp"
#include "measure/trial/rewrite_places.hpp"

namespace layerscope {

Trial baseline_trial();

// What has not been tried or skipped, with the greatest expected gain for each second of building first.
// Those that cannot be tried come last, and say why.
std::vector<Proposal> plan_trials(const TuningState& state, RewritePlaces& places);

Tuning plan_without_gpu(const RunJob& job, const TrialRequest& request);

}  // namespace layerscope
