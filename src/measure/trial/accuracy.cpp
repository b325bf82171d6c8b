#include "base/error.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "measure/trial/publish.hpp"
#include "measure/trial/repair.hpp"
#include "measure/trial/trial_job.hpp"

namespace layerscope {
namespace {

TrialResult check_and_repair(EngineMaker& maker, const TrialRequest& request) {
  const Recipe recipe = maker.asked_recipe();
  OutputCheck check(maker, request, recipe.build.precision.value_or(BuildPrecision::kFp16));
  write_stderr(formatted("Building the engine to check: {}\n", name_of(recipe.build.precision)));
  std::unique_ptr<Candidate> engine = maker.build(recipe);
  Accuracy accuracy = check.of(*engine);
  if (!accuracy.passed()) {
    const int builds_left = request.most_builds.value_or(kDefaultMostBuilds) - maker.builds();
    RepairResult fixed = repair_accuracy(maker, check, recipe, accuracy, builds_left);
    if (fixed.proof && accuracy.repair) {
      const Race race = fixed.proof->ask(RaceRequest{engine->engine()});
      accuracy.repair->gpu_ms = race.own_ms;
      accuracy.repair->cost_ms = -race.gain_ms();
      engine = std::move(fixed.proof);
    }
  }
  engine->profile();
  if (const auto doubt =
          accuracy.repair ? doubt_about(*accuracy.repair, engine->files().load()) : std::nullopt)
    accuracy.notes.push_back(*doubt);
  TrialRecord record{.accuracy = accuracy};
  if (!accuracy.passed() && !accuracy.repair) {
    engine->files().remove(run_files::kEngine);
    return {{.folder = publish_failure(maker, engine->files(), record)}, record};
  }
  record.reproduction = reproduce(maker, engine->report(), recipe.cuda_graph);
  publish(maker, engine->files().path(), record);
  return {{.folder = maker.folder().path()}, record};
}

}  // namespace

TrialResult check_accuracy(const TrialRequest& request) {
  const Input model = Input::open(request.run.model);
  RunJob job = make_trial_job(model, request, "accuracy");
  if (!request.has_values()) {
    throw Error(
        "an engine can be right for some values and give NaN for others, so `accuracy` needs those that your "
        "model will get. Give --inputs FILE, or their range, as in --random-inputs 0:255.");
  }
  job.build.precision = job.build.precision.value_or(BuildPrecision::kFp16);
  const RunFolder folder(job.output, job.model, job.inputs());
  EngineMaker maker(job, folder);
  try {
    maker.start();
    return check_and_repair(maker, request);
  } catch (const StepFailure& failure) {
    return {report_failure(failure, folder)};
  }
}

}  // namespace layerscope
