#pragma once

#include <vector>

#include "api/api.hpp"
#include "cli/command.hpp"
#include "model/checkup.hpp"
#include "model/options.hpp"

// What several commands have in common.
namespace layerscope {

// `flags`, followed by those of every command that reads a run.
std::vector<Flag> with_load_flags(std::vector<Flag> flags);
Options load_options(const Arguments& arguments);

Flag host_flag();
// `flags`, followed by those of every command that builds and runs an engine.
std::vector<Flag> with_run_flags(std::vector<Flag> flags);
RunRequest run_request(const Arguments& arguments);

// Each of these prints a result and returns the exit status.
int print_failure(const RunResult& result);
int print_checkup(const Checkup& checkup, const Arguments& arguments);

}  // namespace layerscope
