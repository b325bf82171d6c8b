#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/process.hpp"
#include "record/schedule.hpp"

namespace layerscope {

struct Program {
  std::vector<std::string> words;
  Environment environment{};
  std::string error_log{};  // where to leave a copy of its standard error; empty for none
  recording::Time alarm = recording::kNever;
  std::function<void()> on_alarm{};  // called if it is still running then
};

struct ProgramEnd {
  int status = 0;       // as a shell would give it
  int signal = 0;       // that killed it
  int start_error = 0;  // an errno value, if it never ran
};

// Runs it as if this command were not there: it gets each signal once, and dies if we are killed.
ProgramEnd run_as_itself(const Program& program);

// Ends this process by the signal that ended the program, so that a shell or a service manager sees the same.
void die_by(int signal);

}  // namespace layerscope
