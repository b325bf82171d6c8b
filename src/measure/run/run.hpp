#pragma once

#include <string>

#include "measure/run/outcome.hpp"
#include "measure/run/request.hpp"

namespace layerscope {

struct RunResult {
  RunOutcome outcome;
  std::string folder;  // what was saved, if it is done
  std::string log;     // of a failure, if anything was printed
};

// Builds and measures a model in child processes, and saves a folder. Throws for a request that is wrong.
RunResult run_model(const RunRequest& request);

struct StepFailure;
class RunFolder;
// Saves the failed step's log in the folder.
RunResult report_failure(const StepFailure& failure, const RunFolder& folder);

}  // namespace layerscope
