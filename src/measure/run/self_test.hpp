#pragma once

#include <vector>

#include "measure/run/driver.hpp"

namespace layerscope {

// Once the latency is measured: times the layers both ways, holds the results against each other, and
// tries layerscope.Profiler. This is the part of `run` that only a GPU which TensorRT supports can check.
std::vector<SelfTestCheck> run_self_test(const RunJob& job, const WorkFolder& folder, Driver& driver);

}  // namespace layerscope
