#pragma once

#include <string>

#include "measure/run/job.hpp"
#include "measure/run/outcome.hpp"
#include "measure/run/work_folder.hpp"

// Measuring with the user's trtexec, for machines that have no Python bindings.
namespace layerscope {

std::string find_trtexec();  // empty if there is none
RunOutcome run_trtexec(const std::string& trtexec, const RunJob& job, const WorkFolder& folder);

}  // namespace layerscope
