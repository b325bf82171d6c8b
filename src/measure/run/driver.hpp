#pragma once

#include <unistd.h>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"
#include "measure/run/folder.hpp"
#include "measure/run/job.hpp"
#include "measure/run/outcome.hpp"

namespace layerscope {

// The interpreters to try, in order: that of the environment which this command is installed in, the active
// one, then the system's, which is where JetPack and Debian packages put the bindings.
std::vector<std::string> likely_pythons(const std::string& first = "");

// Runs the steps of python/layerscope/driver/steps.py, each in a child process of its own.
class Driver {
 public:
  // With no `python`, the first step settles on the first interpreter that has TensorRT.
  Driver(const RunJob& job, const RunFolder& folder);

  RunOutcome run(std::string_view step);
  // For a step that the run can do without. If it fails its log goes to failed/STEP.log, so that its
  // errors are not taken for the run's.
  RunOutcome attempt(std::string_view step, const Environment& environment = {});

  // For a step that another program starts. Its events go to standard error.
  [[nodiscard]] std::vector<std::string> command_for(std::string_view step, int events = STDERR_FILENO) const;
  [[nodiscard]] const std::string& python() const { return pythons_.front(); }

 private:
  RunOutcome start(std::string_view step, const std::string& log_path, const Environment& environment);

  const RunJob& job_;
  const RunFolder& folder_;
  std::vector<std::string> pythons_;
};

}  // namespace layerscope
