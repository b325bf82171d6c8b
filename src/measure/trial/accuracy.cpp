#include "base/format.hpp"
#include "base/output.hpp"
#include "measure/trial/publish.hpp"
#include "measure/trial/repair.hpp"

namespace layerscope {

TrialResult check_accuracy(const TrialRequest& request, const RecordEncoder& encode) {
  const Input model = Input::open(request.run.model);
  RunJob job = make_trial_job(model, request, "accuracy");
  const BuildPrecision precision =
      job.build.precision.emplace(job.build.precision.value_or(BuildPrecision::kFp16));
  Workshop workshop(job, request, *profile_of_model(job).model, job.output);
  workshop.set_tolerance(request.tolerance, precision);
  try {
    workshop.start();
    const Recipe recipe = workshop.asked_recipe();
    write_stderr(formatted("Building the engine to check: {}\n", name_of(precision)));
    std::unique_ptr<Candidate> engine = workshop.make(recipe);
    workshop.make_reference();
    TrialRecord record{.accuracy = workshop.check(*engine, recipe)};
    Accuracy& accuracy = *record.accuracy;
    if (!accuracy.passed()) {
      const int builds_left = request.most_builds.value_or(kDefaultMostBuilds) - workshop.builds();
      if (std::unique_ptr<Candidate> fixed = repair_accuracy(workshop, recipe, accuracy, builds_left, "")) {
        const Race race = fixed->race(engine->as_rival());
        accuracy.repair->gpu_ms = race.own_ms;
        accuracy.repair->cost_ms = -race.gain_ms();
        engine = std::move(fixed);
      }
    }
    engine->profile();
    if (const auto doubt =
            accuracy.repair ? doubt_about(*accuracy.repair, engine->files().load_work()) : std::nullopt)
      accuracy.notes.push_back(*doubt);
    record.reproduction = reproduce(engine->job(), engine->files().work(), workshop.release());
    publish(workshop, engine->files().work(), record, encode);
    return {{.folder = workshop.job().output}, std::move(record)};
  } catch (const StepFailure& failure) {
    return {workshop.report(failure)};
  }
}

}  // namespace layerscope
