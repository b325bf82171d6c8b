#pragma once

#include <string>
#include <vector>

#include "measure/trial/request.hpp"
#include "measure/trial/workshop.hpp"

namespace layerscope {

std::vector<ShapeRange> built_shape_ranges(const std::string& folder);

// What builds again the engine that `job` left in `folder`.
Reproduction reproduce(const RunJob& job, const std::string& folder, const tensorrt::Release& release);

// Makes the workshop's folder hold the record, and the run in `source` if that is not empty.
void publish(const Workshop& workshop, const std::string& source, const TrialRecord& record,
             const RecordEncoder& encode);

}  // namespace layerscope
