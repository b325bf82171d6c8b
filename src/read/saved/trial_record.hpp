#pragma once

#include <vector>

#include "model/tuning.hpp"
#include "read/json.hpp"

// Lists that the driver's answers have in common with trials.json.
namespace layerscope {

BuildSettings read_settings(Json json);
OutputError read_output_error(Json row);
std::optional<MetricScore> read_metric_score(Json json);
std::vector<Suspect> read_suspects(Json list);

}  // namespace layerscope
