#include "measure/trial/tuning_parts.hpp"

#include <algorithm>

#include "measure/trial/plan.hpp"

namespace layerscope {

Trial baseline_trial() { return {.change = "baseline", .description = "Build the model as asked"}; }

Tuning plan_without_gpu(const RunJob& job, const TrialRequest& request) {
  const Profile profile = profile_of_model(job, request.profile);
  const auto release = tensorrt::Release::parse(profile.run.tensorrt);
  Recipe recipe{.build = job.build, .cuda_graph = job.cuda_graph};
  const auto is_fp16 = [](const Layer& layer) { return layer.precision == "fp16"; };
  if (!recipe.build.precision && !profile.model_only && std::ranges::any_of(profile.layers, is_fp16))
    recipe.build.precision = BuildPrecision::kFp16;
  Tuning tuning{.trials = {baseline_trial()}};
  const Situation situation{profile,
                            recipe,
                            tuning.trials,
                            release,
                            job.build.strongly_typed || release.lacks(tensorrt::Feature::kPrecisionFlags),
                            !job.input_files.empty()};
  // As if FP16 were kept, since other trials depend on it.
  for (std::vector<Proposal> plan; !(plan = plan_trials(situation, request.skipped)).empty();) {
    Proposal& next = plan.front();
    next.trial.parent = 0;
    if (next.trial.change == "fp16") recipe = next.recipe;
    tuning.trials.push_back(std::move(next.trial));
  }
  return tuning;
}

}  // namespace layerscope
