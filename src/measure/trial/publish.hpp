#pragma once

#include <string>

#include "measure/trial/engine_maker.hpp"
#include "measure/trial/request.hpp"

// Saving a result in the user's folder.
namespace layerscope {

// What builds again the engine of `report`, when run in its folder.
Reproduction reproduce(const EngineMaker& maker, const BuildReport& report, bool cuda_graph);

// The run in `source`, the record and the scripts take the place of what the folder held.
void publish(const EngineMaker& maker, const std::string& source, const TrialRecord& record);
// Saves the record alone, for when its engine has already been published.
void publish_record(const EngineMaker& maker, const TrialRecord& record);
// For a record with no engine to hand back, and the files in `work`. Gives the folder that they are in.
std::string publish_failure(const EngineMaker& maker, const WorkFolder& work, const TrialRecord& record);

}  // namespace layerscope
