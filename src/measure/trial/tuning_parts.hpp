#pragma once

#include <string>

#include "measure/trial/workshop.hpp"

// The parts of `tune` beside its loop, a file each.
namespace layerscope {

Trial baseline_trial();
Tuning plan_without_gpu(const RunJob& job, const TrialRequest& request);

// Where a tuning is saved, and what an earlier run of the same command left there.
struct TuningPlace {
  std::string folder, fingerprint;
  Tuning earlier{};
};
TuningPlace find_tuning_place(const RunJob& job, const TrialRequest& request);

// Throws unless the model's first input has a free batch.
void require_free_batch(const SourceGraph& model);
// Builds and times the recipe of the engine in `folder` for another batch.
BatchPoint try_batch(Workshop& workshop, const SourceGraph& model, const Recipe& recipe,
                     const std::string& folder, int batch);

}  // namespace layerscope
