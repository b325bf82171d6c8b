#pragma once

#include <optional>

#include "measure/run/job.hpp"
#include "measure/trial/request.hpp"

namespace layerscope {

// From --metric and --labels. Null if the engines are to be held to a tolerance. Throws if the flags
// disagree.
std::optional<MetricChoice> choose_metric(const TrialRequest& request);

}  // namespace layerscope
