#include "measure/trial/batches.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/output.hpp"

namespace layerscope {
namespace {

bool has_free_batch(const SourceTensor& input) {
  return input.shape && !input.shape->empty() && input.shape->front() < 0;
}

}  // namespace

void require_free_batch(const SourceGraph& model) {
  if (std::ranges::none_of(model.inputs, [&](int id) { return has_free_batch(model.tensors[id]); })) {
    throw Error(model.path, "", "--batches needs an input whose first dimension is free",
                "Export the model with a dynamic batch");
  }
}

BatchPoint try_batch(EngineMaker& maker, const SourceGraph& model, Recipe recipe, const std::string& folder,
                     int batch) {
  write_stderr(formatted("Building for a batch of {}\n", batch));
  const BuildReport built = saved_build_report(folder);
  RunJob job = maker.job();
  job.input_shapes = built.best;
  for (auto& [name, shape] : job.input_shapes) {
    for (const int id : model.inputs) {
      if (model.tensors[id].name == name && has_free_batch(model.tensors[id])) shape.front() = batch;
    }
  }
  job.min_shapes = job.max_shapes = {};
  job.batch.reset();
  job.samples = {};  // they have the batch that was tuned
  if (built.scales == Scales::kCalibration)
    recipe.build.calibration_cache = formatted("{}/{}", folder, run_files::kCalibration);
  try {
    const std::unique_ptr<Candidate> candidate = maker.build_for(std::move(job), recipe);
    candidate->measure_latency();
    return {batch, candidate->files().load().latency.gpu.typical()};
  } catch (const StepFailure& failure) {
    return {.batch = batch, .note = failure.outcome.message};
  }
}

}  // namespace layerscope
