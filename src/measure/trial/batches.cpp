#include "measure/trial/tuning_parts.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "measure/run/build_flags.hpp"
#include "measure/trial/publish.hpp"
#include "model/source_graph.hpp"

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

BatchPoint try_batch(Workshop& workshop, const SourceGraph& model, const Recipe& recipe,
                     const std::string& folder, int batch) {
  write_stderr(formatted("Building for a batch of {}\n", batch));
  const std::unique_ptr<Candidate> candidate = workshop.open(recipe);
  RunJob& job = candidate->job();
  std::vector<std::string> shapes;
  for (const ShapeRange& range : built_shape_ranges(folder))
    shapes.push_back(trtexec_shape(range.name, range.opt));
  job.input_shapes = parse_shapes("--shapes", shapes);
  for (auto& [name, shape] : job.input_shapes) {
    for (const int id : model.inputs) {
      if (model.tensors[id].name == name && has_free_batch(model.tensors[id])) shape.front() = batch;
    }
  }
  job.min_shapes = job.max_shapes = {};
  job.batch.reset();
  job.input_files.clear();  // they have the batch that was tuned
  const std::string scales = formatted("{}/{}", folder, run_files::kCalibration);
  if (std::error_code ignored; std::filesystem::exists(scales, ignored)) job.build.calibration_cache = scales;
  try {
    candidate->rewrite();
    workshop.build(*candidate);
    candidate->measure_latency();
  } catch (const StepFailure& failure) {
    return {.batch = batch, .note = failure.outcome.message};
  }
  return {batch, candidate->files().load_work().latency.gpu.typical()};
}

}  // namespace layerscope
