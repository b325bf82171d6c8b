#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/record/program.hpp"
#include "model/finding.hpp"

namespace layerscope {

// The options of docs/record.md. Times are in seconds.
struct RecordRequest {
  std::vector<std::string> program;
  std::string output, cupti;
  std::optional<double> delay, duration, sample_window, sample_period;
  bool sample = false, diagnose = true, wait = false, every_inference = false, functions = true;
};

struct RecordResult {
  ProgramEnd end;
  std::string folder;
  std::vector<std::string> recordings;
  std::string problem;            // why there are none; empty if that was said before the program ran
  bool is_partial = false;        // the request left a part of the run out
  std::vector<Finding> findings;  // from the error output of a program that failed
};

// Runs the program as if we were not there, with the recorder inside it.
RecordResult record_program(const RecordRequest& request);

// A line on standard error. A closed one must not change the status that is passed on.
void tell_user(const std::string& message);
std::string how_to_open(const std::string& folder);

}  // namespace layerscope
