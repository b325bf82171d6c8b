#include "measure/trial/engine_maker.hpp"

#include "base/format.hpp"
#include "base/output.hpp"

namespace layerscope {

EngineMaker::EngineMaker(RunJob job, const RunFolder& folder)
    : job_(std::move(job)), folder_(folder), scratch_(job_, folder.path()) {}

void EngineMaker::start(const MachineRequest& needs) {
  machine_ = scratch_.ask(needs);
  release_ = tensorrt::Release::parse(machine_.tensorrt);
  job_.python = scratch_.python();
}

std::string EngineMaker::channels_for(const std::string& type) {
  if (type != "int8") return "";
  const ChannelsRequest request{scratch_file("channels.json")};
  if (!has_channels_) ask(request);
  has_channels_ = true;
  return request.path;
}

std::unique_ptr<Candidate> EngineMaker::open(RunJob job, const Recipe& recipe) const {
  job.build = recipe.build;
  job.cuda_graph = recipe.cuda_graph;
  return std::make_unique<Candidate>(std::move(job), folder_.path());
}

std::unique_ptr<Candidate> EngineMaker::build(RunJob job, const Recipe& recipe, BuildRequest request,
                                              Deadline deadline) {
  std::unique_ptr<Candidate> candidate = open(std::move(job), recipe);
  request.rewrites = recipe.rewrites;
  request.keep_fp32 = recipe.keep_fp32;
  request.quantization = recipe.quantization;
  if (recipe.quantization) request.channels = channels_for(recipe.quantization->type);
  ++builds_;
  candidate->build(request, deadline);
  return candidate;
}

std::unique_ptr<Candidate> EngineMaker::build(const Recipe& recipe) {
  return build(job_, recipe, {.is_judged = true}, deadline_);
}

std::unique_ptr<Candidate> EngineMaker::build_afresh(const Recipe& recipe) {
  return build(job_, recipe, {.is_judged = true, .has_own_timings = true}, deadline_);
}

std::unique_ptr<Candidate> EngineMaker::build_reference(std::vector<Rewrite> rewrites) {
  Recipe recipe{.build = {.workspace_mib = job_.build.workspace_mib,
                          .strongly_typed = job_.build.strongly_typed,
                          .no_tf32 = true},
                .rewrites = std::move(rewrites)};
  // Its speed does not matter, and the search for fast kernels is most of a build.
  if (release_.has(tensorrt::Feature::kOptimizationLevel)) recipe.build.optimization_level = 0;
  recipe.rewrites.push_back({"widen"});
  RunJob job = job_;
  job.dla_core.reset();
  return build(std::move(job), recipe, {.is_judged = true}, {});
}

std::unique_ptr<Candidate> EngineMaker::build_for(RunJob job, const Recipe& recipe) {
  return build(std::move(job), recipe, {}, deadline_);
}

std::unique_ptr<Candidate> EngineMaker::reopen(const std::string& folder, const Recipe& recipe) const {
  std::unique_ptr<Candidate> candidate = open(job_, recipe);
  candidate->adopt(folder);
  return candidate;
}

}  // namespace layerscope
