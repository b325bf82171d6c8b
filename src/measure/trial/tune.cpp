// The loop of `tune`.
#include <chrono>

#include "analyze/analyze.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/load/setups.hpp"
#include "measure/trial/batches.hpp"
#include "measure/trial/budget.hpp"
#include "measure/trial/plan.hpp"
#include "measure/trial/publish.hpp"
#include "measure/trial/quantizer.hpp"
#include "measure/trial/repair.hpp"
#include "measure/trial/resume.hpp"
#include "measure/trial/trial_job.hpp"
#include "model/verdict.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

using enum Trial::Verdict;

BuildPrecision lowest_precision_asked(const TrialRequest& request, const RunJob& job) {
  if (!request.quantized_types().empty()) return BuildPrecision::kInt8;
  return std::max(job.build.precision.value_or(BuildPrecision::kFp16), BuildPrecision::kFp16);
}

class Tuner {
 public:
  Tuner(EngineMaker& maker, const TrialRequest& request, const Profile& model, Tuning so_far, Budget budget)
      : maker_(maker),
        request_(request),
        model_(model),
        budget_(budget),
        // One tolerance serves every trial, so that no change loosens it.
        check_(maker, request, lowest_precision_asked(request, maker.job())),
        places_(maker.job(), maker.folder().path()),
        tuning_(std::move(so_far)),
        recipe_(tuning_.recipe.value_or(maker.asked_recipe())),
        profile_(model) {
    tuning_.is_checked = request.has_values();
    for (int id = 0; id < std::ssize(tuning_.trials); ++id) {
      const Trial& trial = tuning_.trials[id];
      // What made a trial fail, such as a full disk, may have passed.
      if (trial.verdict == kFailed || trial.build_limit.value_or(most_builds()) < most_builds())
        to_retry_.push_back(id);
      if (trial.verdict == kKept) budget_.note_build(saved_build_report(folder_of(id)).seconds);
    }
    if (tuning_.best) read_best();
  }

  TrialResult run() {
    if (tuning_.trials.empty()) {
      Proposal baseline(state(), "");
      baseline.trial = baseline_trial();
      carry_out(baseline);
    }
    while (std::optional<Proposal> next = choose_next()) {
      // With no engine yet the budget does not count, as there would be nothing to hand back.
      maker_.set_deadline(tuning_.best ? Deadline(budget_.end()) : Deadline());
      try {
        carry_out(*next);
      } catch (const OutOfTime&) {
        write_stderr("  The budget is spent\n");
      }
    }
    maker_.set_deadline({});
    compare_with_baseline();
    try_batches();
    return save();
  }

 private:
  [[nodiscard]] TuningState state() const {
    return {request_,
            profile_,
            recipe_,
            tuning_,
            to_retry_,
            maker_.release(),
            maker_.machine().takes_types_from_model || recipe_.build.strongly_typed};
  }

  std::optional<Proposal> choose_next() {
    for (Proposal& proposal : plan_trials(state(), places_)) {
      if (proposal.trial.verdict == kPlanned && (!tuning_.best || budget_.has_time_for(proposal.build_share)))
        return std::move(proposal);
    }
    return std::nullopt;
  }

  void carry_out(Proposal& proposal) {
    Trial& trial = proposal.trial;
    const int id = static_cast<int>(tuning_.trials.size());
    write_stderr(formatted("Trial {}: {}\n", id, printable(trial.description)));
    const auto start = std::chrono::steady_clock::now();
    try {
      proposal.repairs ? repair(proposal) : attempt(proposal);
    } catch (const StepFailure& failure) {
      if (id == 0) throw;
      record_failure(trial, failure);
    }
    trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    write_stderr(formatted("  {}{}\n", name_of(trial.verdict),
                           trial.gpu_ms ? formatted(", {} ms", format_ms(*trial.gpu_ms)) : ""));
    tuning_.trials.push_back(trial);
    if (trial.verdict == kKept) {
      tuning_.best = id;
      proposal.recipe.quantization = trial.quantization;
      tuning_.recipe = recipe_ = proposal.recipe;
      tuning_.speedup.reset();
      tuning_.batches.clear();
      second_build_.reset();
      read_best();
    }
    save();
  }

  void attempt(Proposal& proposal) {
    Trial& trial = proposal.trial;
    if (!proposal.quantizes_to.empty())
      proposal.recipe.quantization = choose_nodes(maker_, state(), proposal.quantizes_to, plain_profile());
    trial.quantization = proposal.recipe.quantization;
    if (tuning_.best && proposal.build_share == 0) {
      // Only the launch differs, and a rebuild would add the builder's noise.
      const Trial& parent = tuning_.trials[*tuning_.best];
      trial.warnings = parent.warnings;
      trial.accuracy = parent.accuracy;
      if (trial.accuracy) trial.accuracy->repair.reset();
      judge(trial, *maker_.reopen(folder_of(*tuning_.best), proposal.recipe), true);
      return;
    }
    const std::unique_ptr<Candidate> candidate = maker_.build(proposal.recipe);
    if (!tuning_.is_checked && !check_.has_reference()) {
      trial.parent ? check_.compare_with_baseline(*maker_.reopen(folder_of(0), maker_.asked_recipe()))
                   : check_.compare_with_baseline(*candidate);
    }
    trial.accuracy = check_.of(*candidate);
    // No other engine could pass either.
    if (!trial.parent && trial.accuracy->is_undecided() && trial.accuracy->metric->has_too_few_samples())
      throw Error(
          formatted("{}. Give more --inputs, or a higher --max-drop.", trial.accuracy->metric->in_words()));
    if (!tuning_.is_checked && trial.accuracy->passed()) trial.accuracy.reset();  // it proves nothing
    if (trial.quantization && trial.accuracy) trial.accuracy->precision = trial.quantization->type;
    judge(trial, *candidate, false);
  }

  void inform_search(Trial& trial, Candidate& candidate) {
    Quantization& own = trial.quantization.value();
    note_gains(own, plain_profile(), profile_in(candidate.files().path()));
    if (trial.verdict == kInaccurate || own.has_given_back()) own.excess = check_.excess_of(candidate);
  }

  void repair(Proposal& proposal) {
    Trial& trial = proposal.trial;
    Accuracy fault = tuning_.trials[proposal.repairs.value()].accuracy.value();
    const std::size_t earlier_notes = fault.notes.size();
    const RepairResult fixed = repair_accuracy(maker_, check_, proposal.recipe, fault, most_builds());
    if (fixed.ran_out_of_builds) trial.build_limit = most_builds();
    trial.accuracy = fault;
    trial.verdict = kInaccurate;
    std::vector<std::string> notes(fault.notes.begin() + static_cast<std::ptrdiff_t>(earlier_notes),
                                   fault.notes.end());
    if (fixed.proof && fault.repair) {
      trial.accuracy->outputs = fault.repair->outputs;
      trial.accuracy->metric = fault.repair->metric;
      extend(proposal.recipe.keep_fp32, fault.repair->keep_fp32());
      judge(trial, *fixed.proof, false);
      if (const auto doubt =
              trial.verdict == kKept ? doubt_about(*fault.repair, profile_of(next_id())) : std::nullopt)
        notes.push_back(*doubt);
    }
    if (!trial.note.empty()) notes.push_back(trial.note);
    trial.note = notes.empty() && !fixed.proof ? why_rejected(trial, "") : join(notes, " ");
    if (trial.note.ends_with('.')) trial.note.pop_back();
  }

  // With no accurate engine yet, the first is kept whatever its speed.
  void judge(Trial& trial, Candidate& candidate, bool only_launches) {
    const bool is_right = !trial.accuracy || trial.accuracy->passed();
    std::string_view other = "its parent";
    if (trial.parent) set_times(trial, candidate.ask(RaceRequest{engine_of(*trial.parent), only_launches}));
    // Between two choices of nodes, the faster engine is wanted whatever made it so.
    const bool may_be_luck = !only_launches && !(trial.chooses_nodes() && recipe_.quantization);
    if (tuning_.best && may_be_luck && is_right && wins(trial) && !wins(trial, kMostLuckShare) &&
        race_second_build(trial, candidate))
      other = "a second build of its parent";
    trial.verdict = !is_right ? kInaccurate : !tuning_.best || wins(trial) ? kKept : kNoGain;
    if (trial.verdict != kKept) trial.note = why_rejected(trial, other);
    const bool is_kept = trial.verdict == kKept || !trial.parent;
    if (is_kept || trial.chooses_nodes()) profile(trial, candidate);
    if (trial.chooses_nodes()) inform_search(trial, candidate);
    extend(trial.warnings, candidate.warnings());
    sort_unique(trial.warnings);
    if (!is_kept && !is_on_front(trial)) candidate.drop_engine();
    keep_trial(candidate.files());
  }

  void profile(Trial& trial, Candidate& candidate) {
    candidate.profile();
    const Profile run = candidate.files().load();
    if (!trial.parent) trial.gpu_ms = run.latency.gpu.typical();
    if (const MemoryFacts& memory = run.run.memory; memory.engine_bytes && memory.context_bytes)
      trial.memory_bytes = *memory.engine_bytes + *memory.context_bytes;
    budget_.note_build(candidate.report().seconds);
  }

  [[nodiscard]] bool is_on_front(const Trial& trial) const {
    Tuning with_it = tuning_;
    with_it.trials.push_back(trial);
    return is_among(with_it.front(), next_id());
  }

  static void set_times(Trial& trial, const Race& race) {
    trial.gpu_ms = race.own_ms;
    trial.gain_ms = race.gain_ms();
    trial.margin_ms = race.margin_ms;
  }

  // The parent may only have been an unlucky build, so the gain over a second one counts if it is less. Gives
  // whether it is.
  bool race_second_build(Trial& trial, Candidate& candidate) {
    try {
      if (!second_build_ && !budget_.has_time_for(1)) throw OutOfTime();
      if (!second_build_) {
        write_stderr("  The gain is small, so its parent is built once more\n");
        second_build_ = maker_.build_afresh(recipe_);
      }
    } catch (const OutOfTime&) {
      trial.note =
          "This engine is faster, but that may be the builder's luck: there was no time for a second "
          "build of its parent";
      return false;
    }
    const Race race = candidate.ask(RaceRequest{second_build_->engine()});
    if (race.gain_ms() >= trial.gain_ms) return false;
    set_times(trial, race);
    return true;
  }

  void record_failure(Trial& trial, const StepFailure& failure) {
    const WorkFolder work(maker_.folder().path());
    write_file(work.file(run_files::kLog), failure.log);
    keep_trial(work);
    trial.verdict = failure.outcome.kind == RunOutcome::Kind::kRefused ? kNotApplicable : kFailed;
    trial.note = as_sentence(failure.outcome.message);
    if (trial.verdict == kFailed)
      trial.note += formatted(" (see {}/{}/{})", run_files::kTrials, next_id(), run_files::kLog);
  }

  // Gains that were each measured against a parent need not add up.
  void compare_with_baseline() {
    if (!tuning_.best || *tuning_.best == 0 || tuning_.speedup) return;
    const Trial& best = tuning_.trials[*tuning_.best];
    const Race race = best.change == "cuda-graph" && best.parent == 0
                          ? Race{best.gpu_ms.value_or(0), best.parent_ms().value_or(0)}
                          : maker_.reopen(folder_of(*tuning_.best), recipe_)->ask(RaceRequest{engine_of(0)});
    if (race.own_ms > 0) tuning_.speedup = race.other_ms / race.own_ms;
  }

  void try_batches() {
    if (!tuning_.best) return;
    const std::vector<BatchPoint> earlier = std::exchange(tuning_.batches, {});
    for (const int batch : request_.run.batches) {
      const auto known = std::ranges::find(earlier, batch, &BatchPoint::batch);
      const bool is_known = known != earlier.end() && known->gpu_ms;
      tuning_.batches.push_back(
          is_known ? *known : try_batch(maker_, *model_.model, recipe_, folder_of(*tuning_.best), batch));
      if (!is_known) save();
    }
  }

  // The trials that are left are saved too, though the next command plans them anew.
  TrialResult save() {
    TrialRecord record{.tuning = tuning_};
    for (Proposal& left : plan_trials(state(), places_)) {
      if (left.trial.verdict == kPlanned && tuning_.best)
        left.trial.note = budget_.describe_lack(left.build_share);
      record.tuning->trials.push_back(std::move(left.trial));
    }
    if (!tuning_.best)
      return {{.folder = publish_failure(maker_, WorkFolder(maker_.folder().path()), record)}, record};
    const std::string source = folder_of(*tuning_.best);
    record.accuracy = tuning_.trials[*tuning_.best].accuracy;
    record.reproduction = reproduce(maker_, saved_build_report(source), recipe_.cuda_graph);
    published_ == tuning_.best ? publish_record(maker_, record) : publish(maker_, source, record);
    published_ = tuning_.best;
    return {{.folder = maker_.folder().path()}, record};
  }

  void read_best() { profile_ = profile_of(tuning_.best.value_or(0)); }
  void keep_trial(const WorkFolder& work) const { RunFolder(folder_of(next_id()), "", {}).keep(work); }

  [[nodiscard]] int most_builds() const { return request_.most_builds.value_or(kDefaultMostBuilds); }
  [[nodiscard]] int next_id() const { return static_cast<int>(tuning_.trials.size()); }
  [[nodiscard]] std::string folder_of(int id) const {
    return formatted("{}/{}/{}", maker_.folder().path(), run_files::kTrials, id);
  }
  [[nodiscard]] SavedEngine engine_of(int id) const {
    return {formatted("{}/{}", folder_of(id), run_files::kEngine),
            id == tuning_.best ? recipe_.cuda_graph : maker_.job().cuda_graph};
  }
  [[nodiscard]] Profile profile_in(const std::string& folder) const {
    Profile profile = analyze(read_paths({folder}, {}), {});
    if (!profile.model) profile.model = model_.model;
    return profile;
  }
  [[nodiscard]] Profile profile_of(int id) const { return profile_in(folder_of(id)); }
  [[nodiscard]] Profile plain_profile() const { return profile_of(tuning_.best_unquantized().value_or(0)); }

  EngineMaker& maker_;
  const TrialRequest& request_;
  const Profile& model_;
  Budget budget_;
  OutputCheck check_;
  RewritePlaces places_;
  Tuning tuning_;  // the trials that were carried out
  std::vector<int> to_retry_;
  Recipe recipe_;                            // of the best
  Profile profile_;                          // of the best
  std::unique_ptr<Candidate> second_build_;  // of the best, once one is needed
  std::optional<int> published_;             // the trial whose engine this command has put in the folder
};

}  // namespace

TrialResult tune_model(const TrialRequest& request) {
  const Budget budget(request.budget_minutes);
  check_tuning_options(request);
  const Input input = Input::open(request.run.model);
  const RunJob job = make_trial_job(input, request, "tune");
  const Profile model = profile_of_model(job);
  require_batches(job, inputs_of(*model.model));
  if (request.dry_run) {
    Tuning plan = plan_without_gpu(job, request);
    return {{}, {.tuning = std::move(plan)}};
  }

  const std::string fingerprint = fingerprint_of(job, *model.model, request);
  const RunFolder folder(choose_tuning_folder(job, fingerprint), job.model, job.inputs());
  EngineMaker maker(job, folder);
  try {
    maker.start({.will_quantize = !request.quantized_types().empty()});
    const std::string machine = formatted("TensorRT {} on {}", maker.machine().tensorrt, maker.machine().gpu);
    return Tuner(maker, request, model, tuning_so_far(folder.path(), fingerprint, machine), budget).run();
  } catch (const StepFailure& failure) {
    return {report_failure(failure, folder)};
  }
}

}  // namespace layerscope
