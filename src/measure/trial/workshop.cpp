#include "measure/trial/workshop.hpp"

#include <algorithm>

#include "analyze/analyze.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "model/source_graph.hpp"
#include "read/formats.hpp"
#include "read/saved/trial_record.hpp"

namespace layerscope {
namespace {

RunJob with_task(RunJob job, const TrialRequest& request) {
  job.task = {.source = job.onnx, .saved_outputs = request.references};
  return job;
}

bool has_narrow_types(const SourceGraph& model) {
  return std::ranges::any_of(model.tensors, [](const SourceTensor& tensor) {
    return tensor.dtype == "fp16" || tensor.dtype == "bf16";
  });
}

}  // namespace

RunJob make_trial_job(const Input& model, const TrialRequest& request, std::string_view command) {
  RunJob job = make_job(model, request.run);
  if (job.onnx.empty() || job.deepstream) {
    throw Error(model.name(), "", formatted("`{}` builds engines, so it needs an ONNX model", command),
                "Give the model that this was built from");
  }
  if (!request.references.empty() && job.input_files.empty())
    throw Error("--reference needs the inputs that gave those outputs. Add --inputs.");
  std::vector<std::string> inputs = job.inputs();
  extend(inputs, array_paths(request.references));
  if (!job.timing_cache.empty()) refuse_overwriting(job.timing_cache, inputs);
  if (!job.output.empty()) refuse_overwriting(job.output, inputs);
  return job;
}

Profile profile_of_model(const RunJob& job, const std::vector<std::string>& more_files) {
  const Options options{.shapes = job.shapes};
  std::vector<Evidence> files = read_paths(more_files, options);
  if (std::ranges::none_of(files, [](const Evidence& file) { return file.model != nullptr; }))
    files.push_back(read_input(Input::open(job.onnx), options));
  return analyze(std::move(files), options);
}

Workshop::Workshop(RunJob job, const TrialRequest& request, const SourceGraph& model,
                   const std::string& folder)
    : job_(with_task(std::move(job), request)),
      scratch_(job_, folder),
      model_is_narrow_(has_narrow_types(model)),
      model_is_quantized_(std::ranges::count(model.nodes, "QuantizeLinear", &SourceNode::op) > 0),
      has_reference_(!request.references.empty()) {
  job_.task->reference = scratch_.files().work_file(".reference.npz");
  job_.task->excerpts = scratch_.files().work_file(".excerpts.npz");
  job_.output = scratch_.files().path();
}

void Workshop::start() {
  const auto answer = scratch_.ask("prepare");
  const Json facts = answer->root();
  release_ = tensorrt::Release::parse(facts["tensorrt"].view());
  machine_ = formatted("TensorRT {} on {}", facts["tensorrt"].view(), facts["gpu"].view());
  job_.python = scratch_.python();
}

void Workshop::set_tolerance(std::optional<double> given, BuildPrecision precision) {
  // TF32 has FP16's 11 digits, but only in its products. BF16 has 8 and INT8 about 7.
  constexpr auto kTolerances =
      std::to_array<Tolerance>({{0.02, 0.99999}, {0.2, 0.9999}, {0.5, 0.998}, {0.5, 0.99}, {0.5, 0.99}});
  // Before a Q/DQ, the least difference can round a value to the next step.
  if (model_is_quantized_) precision = BuildPrecision::kInt8;
  tolerance_ = given ? Tolerance{*given} : kTolerances.at(static_cast<std::size_t>(precision));
}

bool Workshop::takes_types_from_model() const {
  return job_.build.strongly_typed || release_.lacks(tensorrt::Feature::kPrecisionFlags);
}

Recipe Workshop::reference_recipe() const {
  Recipe recipe{.build = {.min_shapes = job_.build.min_shapes,
                          .max_shapes = job_.build.max_shapes,
                          .workspace_mib = job_.build.workspace_mib,
                          .strongly_typed = job_.build.strongly_typed,
                          .no_tf32 = true}};
  // Its speed does not matter, and the search for fast kernels is most of a build.
  if (release_.has(tensorrt::Feature::kOptimizationLevel)) recipe.build.optimization_level = 0;
  if (model_is_narrow_) recipe.rewrites.push_back({"widen"});
  return recipe;
}

RunJob Workshop::job_for(const Recipe& recipe) const {
  using enum BuildPrecision;
  RunJob job = job_;
  job.build = recipe.build;
  job.cuda_graph = recipe.cuda_graph;
  job.task->rewrites = recipe.rewrites;
  const BuildPrecision precision = job.build.precision.value_or(kFp32);
  if (!takes_types_from_model()) {
    for (const std::string& node : recipe.keep_fp32) job.build.layer_precisions.push_back(node + ":fp32");
  } else if (precision != kInt8 && precision != kBest) {  // which the driver refuses, saying why
    if (precision != kFp32)
      job.task->rewrites.push_back({"narrow", std::string(name_of(precision)), recipe.keep_fp32});
    job.build.precision.reset();
  }
  return job;
}

std::unique_ptr<Candidate> Workshop::open(const Recipe& recipe, const std::string& folder) {
  return std::make_unique<Candidate>(
      job_for(recipe), folder.empty() ? scratch_.files().work_file(formatted(".{}", ++folders_)) : folder);
}

void Workshop::build(Candidate& candidate) {
  ++builds_;
  candidate.build();
}

std::unique_ptr<Candidate> Workshop::make(const Recipe& recipe, const std::string& folder) {
  std::unique_ptr<Candidate> candidate = open(recipe, folder);
  candidate->rewrite();
  build(*candidate);
  return candidate;
}

void Workshop::make_reference() {
  if (has_reference_) return;
  write_stderr("Building the reference: FP32 with TF32 off\n");
  const std::unique_ptr<Candidate> reference = open(reference_recipe());
  reference->job().dla_core.reset();
  reference->rewrite();
  build(*reference);
  reference->ask("reference");
  has_reference_ = true;
}

Accuracy Workshop::check(Candidate& candidate, const Recipe& recipe, std::string_view step,
                         std::vector<Suspect>* suspects) {
  const auto answer = candidate.ask(step);
  if (suspects != nullptr) *suspects = read_suspects(answer->root()["suspects"]);
  Accuracy accuracy{.outputs = read_output_errors(answer->root()["outputs"]),
                    .tolerance = tolerance_,
                    .random_inputs = job_.input_files.empty(),
                    .saved_reference = !job_.task->saved_outputs.empty(),
                    .precision = std::string(name_of(recipe.build.precision)),
                    .builds = builds_};
  for (const OutputError& output : accuracy.outputs) {
    if (output.reference_nonfinite == 0) continue;
    accuracy.notes.push_back(
        formatted("The reference itself has NaN or Inf in {}, so the fault is in the model or in the inputs.",
                  quoted_name(output.name)));
  }
  return accuracy;
}

RunResult Workshop::report(const StepFailure& failure) {
  if (failure.log.empty()) return {failure.outcome};
  write_file(scratch_.files().work_file(run_files::kLog), failure.log);
  return {failure.outcome, "", scratch_.files().keep_failure()};
}

}  // namespace layerscope
