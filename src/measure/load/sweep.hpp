#pragma once

#include "measure/run/folder.hpp"
#include "measure/run/job.hpp"

namespace layerscope {

// Measures each point, and keeps the run of the best one with them all. Throws `StepFailure` if none ran.
void run_sweep(RunJob job, const RunFolder& folder);

}  // namespace layerscope
