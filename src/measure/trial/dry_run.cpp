#include <algorithm>

#include "base/temp_file.hpp"
#include "measure/trial/plan.hpp"
#include "measure/trial/trial_job.hpp"

namespace layerscope {

Tuning plan_without_gpu(const RunJob& job, const TrialRequest& request) {
  const Profile profile = profile_of_model(job, request.profile);
  const auto release = tensorrt::Release::parse(profile.run.tensorrt);
  Recipe recipe{.build = job.build, .cuda_graph = job.cuda_graph};
  const auto is_fp16 = [](const Layer& layer) { return layer.precision == "fp16"; };
  if (!recipe.build.precision && !profile.model_only && std::ranges::any_of(profile.layers, is_fp16))
    recipe.build.precision = BuildPrecision::kFp16;
  Tuning tuning{.trials = {baseline_trial()}, .best = 0, .is_checked = request.has_values()};
  const TuningState state{request,
                          profile,
                          recipe,
                          tuning,
                          {},
                          release,
                          job.build.strongly_typed || release.lacks(tensorrt::Feature::kPrecisionFlags)};
  RewritePlaces places(job, temp_folder());
  // As if FP16 were kept, since other trials depend on it.
  for (std::vector<Proposal> plan; !(plan = plan_trials(state, places)).empty();) {
    Proposal& next = plan.front();
    if (next.trial.change == "fp16" && next.trial.verdict == Trial::Verdict::kPlanned) recipe = next.recipe;
    tuning.trials.push_back(std::move(next.trial));
  }
  tuning.best.reset();
  return tuning;
}

}  // namespace layerscope
