#pragma once

#include "model/tuning.hpp"
#include "present/terminal.hpp"

// The results of `accuracy` and `tune` as text.
namespace layerscope {

// Prints only the verdict, without the table of trials.
void print_trial_headline(Terminal& terminal, const TrialRecord& record);
void print_front(Terminal& terminal, const Tuning& tuning);
void print_trial_record(Terminal& terminal, const TrialRecord& record);

}  // namespace layerscope
