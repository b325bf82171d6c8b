#include "measure/trial/batches.hpp"

#include "base/format.hpp"
#include "base/output.hpp"
#include "measure/load/setups.hpp"

namespace layerscope {

BatchPoint try_batch(EngineMaker& maker, const SourceGraph& model, Recipe recipe, const std::string& folder,
                     int batch) {
  write_stderr(formatted("Building for a batch of {}\n", batch));
  const BuildReport built = saved_build_report(folder);
  RunJob job = maker.job();
  job.input_shapes = built.best;
  job.min_shapes = job.max_shapes = {};
  job = job_at_batch(std::move(job), inputs_of(model), batch);
  job.samples = {};  // they have the batch that was tuned
  if (built.scales == Scales::kCalibration)
    recipe.build.calibration_cache = formatted("{}/{}", folder, run_files::kCalibration);
  try {
    const std::unique_ptr<Candidate> candidate = maker.build_for(std::move(job), recipe);
    const LoadPoint point = measure_streams(*candidate, {1}).at(0);
    return {batch, point.gpu_ms, point.items_per_second(), point.p99_ms, point.note};
  } catch (const StepFailure& failure) {
    return {.batch = batch, .note = failure.outcome.message};
  }
}

}  // namespace layerscope
