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
  std::string host;  // to record on, over ssh

  template <typename Visit>
  void for_each_field(const Visit& visit) {
    visit("program", program);
    visit("output", output);
    visit("cupti", cupti);
    visit("delay", delay);
    visit("duration", duration);
    visit("sample_window", sample_window);
    visit("sample_period", sample_period);
    visit("sample", sample);
    visit("diagnose", diagnose);
    visit("wait", wait);
    visit("every_inference", every_inference);
    visit("functions", functions);
    visit("on", host);
  }
};

struct RecordResult {
  ProgramEnd end;
  std::string folder;
  std::vector<std::string> recordings;  // with a Jetson's state after them
  std::string problem;                  // why there are none; empty if that was said before the program ran
  bool is_partial = false;              // the request left a part of the run out
  std::vector<Finding> findings;        // from the error output of a program that failed
};

struct RecordingFolder {
  std::string path;
  bool is_new = false;
};
// Throws for one that already holds a recording. An empty path picks an unused name.
RecordingFolder make_recording_folder(const std::string& asked);
std::vector<std::string> recorded_files(const std::string& folder);

// Runs the program as if we were not there, with the recorder inside it.
RecordResult record_program(const RecordRequest& request);

// A line on standard error. A closed one must not change the status that is passed on.
void tell_user(const std::string& message);
std::string how_to_open(const std::string& folder);

}  // namespace layerscope
