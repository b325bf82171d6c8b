#pragma once

#include <vector>

#include "model/tuning.hpp"
#include "read/json.hpp"

// Lists that the driver's answers have in common with trials.json.
namespace layerscope {

std::vector<OutputError> read_output_errors(Json list);
std::vector<Suspect> read_suspects(Json list);

}  // namespace layerscope
