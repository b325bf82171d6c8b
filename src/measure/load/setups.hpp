#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/load/load_steps.hpp"

namespace layerscope {

// One engine at one shape, which is then run at each number of streams.
struct Setup {
  RunJob job;
  LoadPoint about{};  // what sets it apart from the others
  // A decoder has these: the shapes that it goes through, and the inputs that are its cache.
  std::vector<InputShapes> steps{};
  std::vector<std::string> cache{};
};

struct SweepPlan {
  std::vector<Setup> setups;
  std::optional<RunJob> shared_build{};  // of one engine for them all. Without it, each has its own
};

// Each throws for a request that the model cannot meet.
SweepPlan plan_sweep(const RunJob& asked, const DeclaredInputs& inputs);
void require_batches(const RunJob& job, const DeclaredInputs& inputs);

RunJob job_at_batch(RunJob job, const DeclaredInputs& inputs, int batch);

}  // namespace layerscope
