// The loop of `tune`. A resumed run goes through it again, and takes each result that is already saved.
#include <chrono>
#include <filesystem>

#include "analyze/analyze.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/record/injection.hpp"
#include "measure/trial/plan.hpp"
#include "measure/trial/publish.hpp"
#include "measure/trial/repair.hpp"
#include "measure/trial/tuning_parts.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

using Clock = std::chrono::steady_clock;
using enum Trial::Verdict;

constexpr double kDefaultBudgetMinutes = 10, kLongestBudgetMinutes = 1e6;
// Twice the most by which two builds of one transformer have differed, through the choice of one kernel.
constexpr double kMostLuckShare = 0.08;

class Tuner {
 public:
  Tuner(Workshop& workshop, const TrialRequest& request, const Profile& model, const TuningPlace& place,
        const RecordEncoder& encode)
      : workshop_(workshop),
        request_(request),
        model_(model),
        earlier_(place.earlier),
        encode_(encode),
        profile_(model) {
    tuning_.fingerprint = formatted("{}; {}", place.fingerprint, workshop.machine());
    if (!earlier_.trials.empty() && earlier_.fingerprint != tuning_.fingerprint) {
      throw Error(place.folder, "", formatted("these trials ran with {}", after(earlier_.fingerprint, "; ")),
                  "Give -o a new folder");
    }
  }

  TrialRecord run() {
    const std::chrono::duration<double, std::ratio<60>> budget(
        std::min(request_.budget_minutes.value_or(kDefaultBudgetMinutes), kLongestBudgetMinutes));
    const Clock::time_point deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(budget);
    find_first_engine();
    try {
      workshop_.set_deadline(deadline);
      for (std::vector<Proposal> left; tuning_.best && !(left = plan()).empty();) try_proposal(left.front());
    } catch (const OutOfTime&) {
      write_stderr("The budget is spent\n");
    }
    workshop_.set_deadline({});
    compare_with_baseline();
    try_batches();
    return save();
  }

 private:
  // The budget does not cut this short, as there would be nothing to hand back.
  void find_first_engine() {
    const Recipe asked = workshop_.asked_recipe();
    settle(baseline_trial(), asked, [&](Trial& trial) { attempt(trial, asked); });
    if (tuning_.best) return;
    repair(asked);
    if (tuning_.best || asked.build.precision.value_or(BuildPrecision::kFp32) == BuildPrecision::kFp32)
      return;
    Recipe wide = asked;
    wide.build.precision.reset();
    settle({.parent = 0, .change = "fp32", .description = "Go back to FP32"}, wide,
           [&](Trial& trial) { attempt(trial, wide); });
  }

  void try_proposal(Proposal& proposal) {
    proposal.trial.parent = tuning_.best;
    const Trial& done =
        settle(proposal.trial, proposal.recipe, [&](Trial& trial) { attempt(trial, proposal.recipe); });
    if (done.change == "fp16" && done.verdict == kInaccurate && wins(done)) repair(proposal.recipe);
  }

  // Follows the last trial, which was inaccurate.
  void repair(const Recipe& faulty) {
    Accuracy fault = *tuning_.trials.back().accuracy;
    const Trial planned{
        .parent = tuning_.best.value_or(0),
        .change = "keep-fp32",
        .description = formatted("As trial {}, with the nodes at fault in FP32", tuning_.trials.size() - 1)};
    settle(planned, faulty, [&](Trial& trial) {
      const int most_builds = request_.most_builds.value_or(kDefaultMostBuilds);
      const std::unique_ptr<Candidate> fixed =
          repair_accuracy(workshop_, faulty, fault, most_builds, next_folder());
      trial.accuracy = fault;
      if (fixed) trial.accuracy->outputs = fault.repair->outputs;
      trial.verdict = kInaccurate;
      if (fixed) judge(trial, *fixed);
      if (trial.verdict == kKept) {
        if (const auto doubt = doubt_about(*fault.repair, profile_of(tuning_.trials.size())))
          fault.notes.push_back(*doubt);
      }
      if (!trial.note.empty()) fault.notes.push_back(trial.note);
      trial.note = join(fault.notes, " ");
      if (trial.note.ends_with('.')) trial.note.pop_back();
    });
  }

  // Adds a trial, by `work` unless it is known already.
  const Trial& settle(Trial trial, Recipe recipe, const std::function<void(Trial&)>& work) {
    const std::size_t id = tuning_.trials.size();
    if (id < earlier_.trials.size() && earlier_.trials[id].verdict != kPlanned &&
        earlier_.trials[id].change == trial.change) {
      trial = earlier_.trials[id];
    } else {
      earlier_ = {};
      if (trial.verdict == kPlanned) carry_out(trial, work);
    }
    if (trial.accuracy && trial.accuracy->repair)
      extend(recipe.keep_fp32, trial.accuracy->repair->keep_fp32());
    tuning_.trials.push_back(std::move(trial));
    if (tuning_.trials.back().verdict == kKept) {
      tuning_.best = static_cast<int>(id);
      recipe_ = std::move(recipe);
      second_build_.reset();
      profile_ = profile_of(id);
      if (!profile_.model) profile_.model = model_.model;
    }
    if (earlier_.trials.empty()) save();
    return tuning_.trials.back();
  }

  void carry_out(Trial& trial, const std::function<void(Trial&)>& work) {
    if (workshop_.job().deadline && Clock::now() > *workshop_.job().deadline) throw OutOfTime();
    workshop_.make_reference();
    write_stderr(formatted("Trial {}: {}\n", tuning_.trials.size(), printable(trial.description)));
    const Clock::time_point start = Clock::now();
    try {
      work(trial);
    } catch (const StepFailure& failure) {
      if (tuning_.trials.empty()) throw;
      record_failure(trial, failure);
    }
    trial.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    write_stderr(formatted("  {}{}\n", name_of(trial.verdict),
                           trial.gpu_ms ? formatted(", {} ms", format_ms(*trial.gpu_ms)) : ""));
  }

  void record_failure(Trial& trial, const StepFailure& failure) {
    RunFolder folder(next_folder(), "", {});
    write_file(folder.work_file(run_files::kLog), failure.log);
    folder.keep();
    trial.verdict = failure.outcome.kind == RunOutcome::Kind::kRefused ? kNotApplicable : kFailed;
    trial.note = failure.outcome.message;
    if (!trial.note.empty()) trial.note.replace(0, 1, to_upper(trial.note.substr(0, 1)));
    if (trial.verdict == kFailed)
      trial.note += formatted(" (see {}/{}/{})", run_files::kTrials, tuning_.trials.size(), run_files::kLog);
  }

  void attempt(Trial& trial, const Recipe& recipe) {
    const std::unique_ptr<Candidate> candidate = workshop_.open(recipe, next_folder());
    if (tuning_.best && recipe.build == recipe_.build && recipe.rewrites == recipe_.rewrites) {
      // Only the launch differs, and a rebuild would add the builder's noise.
      candidate->files().share_files_of(folder_of(*tuning_.best));
      for (const std::string& path : recordings_in(candidate->files().work())) std::filesystem::remove(path);
      trial.accuracy = tuning_.trials[*tuning_.best].accuracy;
      trial.accuracy->repair.reset();
    } else {
      const std::vector<std::int64_t> changes = candidate->rewrite();
      if (tuning_.best && recipe.rewrites.size() > recipe_.rewrites.size() &&
          changes.at(recipe.rewrites.size() - 1) == 0) {
        trial.verdict = kNotApplicable;
        trial.note = "The model has no place where that can be done";
        return;
      }
      workshop_.build(*candidate);
      trial.accuracy = workshop_.check(*candidate, recipe);
    }
    judge(trial, *candidate);
  }

  static bool wins(const Trial& trial, double least_share = kLeastGainShare) {
    return trial.gain_ms && trial.gpu_ms && trial.gain_ms > trial.margin_ms &&
           *trial.gain_ms >= least_share * (*trial.gpu_ms + *trial.gain_ms);
  }

  static void set_times(Trial& trial, const Race& race) {
    trial.gpu_ms = race.own_ms;
    trial.gain_ms = race.gain_ms();
    trial.margin_ms = race.margin_ms;
  }

  // The parent may only have been an unlucky build, so the gain over a second one counts if it is less.
  void rule_out_luck(Trial& trial, Candidate& candidate) {
    if (!second_build_) {
      write_stderr("  The gain is small, so its parent is built once more\n");
      second_build_ = workshop_.make(recipe_);
    }
    const Race race = candidate.race(second_build_->as_rival());
    if (race.gain_ms() >= trial.gain_ms) return;
    set_times(trial, race);
    if (!wins(trial)) trial.note = "It beat its parent, but not a second build of it";
  }

  // With no accurate engine yet, the first is kept whatever its speed.
  void judge(Trial& trial, Candidate& candidate) {
    const bool only_launches = trial.change == "cuda-graph";
    if (trial.parent) set_times(trial, candidate.race(rival(*trial.parent), only_launches));
    if (tuning_.best && !only_launches && trial.accuracy->passed() && wins(trial) &&
        !wins(trial, kMostLuckShare))
      rule_out_luck(trial, candidate);
    trial.verdict = !trial.accuracy->passed() ? kInaccurate : !tuning_.best || wins(trial) ? kKept : kNoGain;
    if (trial.verdict == kKept || !trial.parent) {
      candidate.profile();
      if (!trial.parent) trial.gpu_ms = candidate.files().load_work().latency.gpu.typical();
    } else {
      candidate.drop_engine();
    }
    candidate.files().keep();
  }

  // Gains that were each measured against a parent need not add up.
  void compare_with_baseline() {
    if (tuning_.best.value_or(0) == 0) return;
    if (earlier_.best == tuning_.best && earlier_.speedup) {
      tuning_.speedup = earlier_.speedup;
      return;
    }
    const std::unique_ptr<Candidate> best = workshop_.open(recipe_);
    best->files().share_files_of(folder_of(*tuning_.best));
    const Race race = best->race(rival(0));
    if (race.own_ms > 0) tuning_.speedup = race.rival_ms / race.own_ms;
  }

  void try_batches() {
    if (!tuning_.best) return;
    for (const int batch : request_.batches) {
      const auto known = std::ranges::find(earlier_.batches, batch, &BatchPoint::batch);
      const bool is_known = known != earlier_.batches.end() && earlier_.best == tuning_.best;
      tuning_.batches.push_back(
          is_known ? *known : try_batch(workshop_, *model_.model, recipe_, folder_of(*tuning_.best), batch));
      if (!is_known) save();
    }
  }

  [[nodiscard]] std::vector<Proposal> plan() const {
    return plan_trials({profile_, recipe_, tuning_.trials, workshop_.release(),
                        workshop_.takes_types_from_model(), !workshop_.job().input_files.empty()},
                       request_.skipped);
  }

  TrialRecord save() {
    TrialRecord record{.tuning = tuning_};
    const std::string source = folder_of(tuning_.best.value_or(0));
    if (tuning_.best) {
      record.accuracy = tuning_.trials[*tuning_.best].accuracy;
      record.reproduction = reproduce(workshop_.job_for(recipe_), source, workshop_.release());
      for (Proposal& left : plan()) {
        left.trial.parent = tuning_.best;
        record.tuning->trials.push_back(std::move(left.trial));
      }
    }
    publish(workshop_, tuning_.best ? source : "", record, encode_);
    return record;
  }

  [[nodiscard]] Rival rival(int id) const {
    return {formatted("{}/{}", folder_of(id), run_files::kEngine),
            id == tuning_.best ? recipe_.cuda_graph : workshop_.job().cuda_graph};
  }
  [[nodiscard]] std::string folder_of(std::size_t id) const {
    return formatted("{}/{}/{}", workshop_.job().output, run_files::kTrials, id);
  }
  [[nodiscard]] Profile profile_of(std::size_t id) const {
    return analyze(read_paths({folder_of(id)}, {}), {});
  }
  [[nodiscard]] std::string next_folder() const { return folder_of(tuning_.trials.size()); }

  Workshop& workshop_;
  const TrialRequest& request_;
  const Profile& model_;
  Tuning earlier_;  // until a trial has to be run
  const RecordEncoder& encode_;
  Tuning tuning_;
  Recipe recipe_;                            // of the best
  Profile profile_;                          // of the best
  std::unique_ptr<Candidate> second_build_;  // of the best, once one is needed
};

}  // namespace

TrialResult tune_model(const TrialRequest& request, const RecordEncoder& encode) {
  for (const std::string& kind : request.skipped) {
    if (!is_among(trial_kind_names(), kind))
      throw Error(formatted("--skip: {} is none of: {}.", quoted_name(kind), join(trial_kind_names(), ", ")));
  }
  if (!request.profile.empty() && !request.dry_run)
    throw Error("--from goes with --dry-run: a real run profiles the model itself.");
  const Input input = Input::open(request.run.model);
  const RunJob job = make_trial_job(input, request, "tune");
  const Profile model = profile_of_model(job);
  if (!request.batches.empty()) require_free_batch(*model.model);
  if (request.dry_run) {
    Tuning plan = plan_without_gpu(job, request);
    return {{}, {.tuning = std::move(plan)}};
  }

  const TuningPlace place = find_tuning_place(job, request);
  Workshop workshop(job, request, *model.model, place.folder);
  // One tolerance serves every trial, so that no change loosens it.
  const BuildPrecision asked = job.build.precision.value_or(BuildPrecision::kFp16);
  workshop.set_tolerance(request.tolerance, std::max(asked, BuildPrecision::kFp16));
  try {
    workshop.start();
    // Apart from the braces below: GCC 12 crashes while unwinding from inside them.
    TrialRecord record = Tuner(workshop, request, model, place, encode).run();
    return {{.folder = place.folder}, std::move(record)};
  } catch (const StepFailure& failure) {
    return {workshop.report(failure)};
  }
}

}  // namespace layerscope
