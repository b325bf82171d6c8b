#pragma once

#include <string>

#include "base/json_writer.hpp"
#include "model/tuning.hpp"
#include "present/terminal.hpp"

// The results of `accuracy` and `tune` as JSON and text.
namespace layerscope {

// Writes "accuracy", "tuning" and "reproduce" into the open object.
void write_trial_record(JsonWriter& json, const TrialRecord& record);
std::string saved_trial_record(const TrialRecord& record);

// Prints only the verdict, without the table of trials.
void print_trial_headline(Terminal& terminal, const TrialRecord& record);
void print_front(Terminal& terminal, const Tuning& tuning);
void print_trial_record(Terminal& terminal, const TrialRecord& record);

}  // namespace layerscope
