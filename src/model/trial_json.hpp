#pragma once

#include <string>

#include "base/json_writer.hpp"
#include "model/tuning.hpp"

// The results of `accuracy` and `tune` as JSON. read/saved/trial_record.cpp reads them back.
namespace layerscope {

// Writes "accuracy", "tuning" and "reproduce" into the open object.
void write_trial_record(JsonWriter& json, const TrialRecord& record);
std::string saved_trial_record(const TrialRecord& record);

}  // namespace layerscope
