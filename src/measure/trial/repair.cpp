#include "measure/trial/repair.hpp"

#include <algorithm>

#include "analyze/layers/layer_kinds.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/trial/smallest_set.hpp"
#include "model/verdict.hpp"

namespace layerscope {
namespace {

Recipe with_tensors_exposed(Recipe recipe) {
  recipe.rewrites.push_back({"expose"});
  recipe.build.output_formats.clear();
  recipe.cuda_graph = false;
  return recipe;
}

class RepairSearch {
 public:
  RepairSearch(EngineMaker& maker, OutputCheck& check, const Recipe& recipe, Accuracy& accuracy,
               int most_builds)
      : maker_(maker),
        check_(check),
        recipe_(recipe),
        accuracy_(accuracy),
        excerpts_(maker.scratch_file(".excerpts.npz")),
        last_build_(maker.builds() + most_builds) {}

  [[nodiscard]] bool has_builds_left() const { return maker_.builds() < last_build_; }

  // What the search finds must then pass the check itself.
  std::unique_ptr<Candidate> run() {
    if (!find() || !accuracy_.repair) return nullptr;
    const Accuracy checked = check_.of(*proof_);
    accuracy_.repair->outputs = checked.outputs;
    accuracy_.repair->metric = checked.metric;
    if (checked.passed()) return std::move(proof_);
    accuracy_.notes.push_back(formatted(
        "A rebuild with {} in FP32 looked right on the samples of the search, but not on the others. {}.",
        join(accuracy_.repair->keep_fp32(), ", "), describe_fault(checked)));
    accuracy_.repair.reset();
    return nullptr;
  }

 private:
  bool find() {
    if (!survey()) return false;
    // Ranges name their suspects in one build, and NaN nearly always starts at one of them.
    const auto overflows = std::ranges::count(suspects_, FaultCause::kOverflow, &Suspect::cause);
    if (search({static_cast<std::size_t>(overflows), suspects_.size()})) return true;
    const std::size_t by_range = suspects_.size();
    add_drifting_nodes();
    std::vector<std::size_t> sizes;
    for (std::size_t more = 1; by_range + more < suspects_.size(); more *= 4)
      sizes.push_back(by_range + more);
    if (suspects_.size() > by_range) sizes.push_back(suspects_.size());
    if (search(sizes)) return true;
    accuracy_.notes.push_back(
        has_builds_left()
            ? formatted(
                  "No few nodes are at fault: the error is spread over the model. If it is harmless, {}.",
                  accuracy_.metric ? "raise --max-drop" : "judge it by --metric, or raise --tolerance")
            : "No fix was found within the limit of builds. --max-builds raises it.");
    return false;
  }

  // Only an FP32 engine is marked for this, so no change of fusion can hide the fault.
  bool survey() {
    if (!has_builds_left()) return true;
    write_stderr("Building an FP32 engine that shows every tensor's range\n");
    try {
      suspects_ =
          maker_.build_reference(with_tensors_exposed(recipe_).rewrites)->ask(SurveyRequest{excerpts_});
    } catch (const StepFailure& failure) {
      accuracy_.notes.push_back(
          formatted("The tensors' ranges could not be read: {}.", failure.outcome.message));
      return false;
    }
    if (recipe_.build.precision == BuildPrecision::kBf16) suspects_.clear();  // it has FP32's range
    if (accuracy_.nonfinite() == 0)
      std::erase_if(suspects_, [](const Suspect& one) { return one.shows_as_nan; });
    return true;
  }

  void add_drifting_nodes() {
    if (!has_builds_left()) return;
    write_stderr("Building an engine that shows every tensor's error\n");
    std::vector<Suspect> drifting;
    try {
      const auto candidate = maker_.build(with_tensors_exposed(keeping(suspects_)));
      drifting = candidate->ask(DriftRequest{excerpts_, maker_.job().onnx});
      std::vector<std::string> ends;
      for (const OutputError& output : accuracy_.outputs) ends.push_back(output.name);
      if (check_.looks_right(*candidate, ends)) {
        accuracy_.notes.emplace_back(
            "The fault goes away when every tensor is an output, so it lies in a fusion, and the errors seen "
            "that way are only hints.");
      }
    } catch (const StepFailure& failure) {
      accuracy_.notes.push_back(
          formatted("The tensors' errors could not be read: {}.", failure.outcome.message));
    }
    extend(suspects_, drifting);
  }

  [[nodiscard]] Recipe keeping(const std::vector<Suspect>& suspects) const {
    Recipe recipe = recipe_;
    extend(recipe.keep_fp32, Repair{.culprits = suspects}.keep_fp32());
    return recipe;
  }

  std::optional<bool> passes(const std::vector<std::size_t>& chosen) {
    if (!has_builds_left()) return std::nullopt;
    Repair repair;
    for (const std::size_t index : chosen) repair.culprits.push_back(suspects_[index]);
    write_stderr(formatted("Building with {} in FP32\n", counted(std::ssize(repair.keep_fp32()), "node")));
    const Recipe recipe = keeping(repair.culprits);
    try {
      std::unique_ptr<Candidate> candidate = maker_.build(recipe);
      if (!check_.looks_right(*candidate)) return false;
      proof_ = std::move(candidate);
    } catch (const StepFailure& failure) {
      accuracy_.notes.push_back(formatted("A rebuild failed: {}.", failure.outcome.message));
      return false;
    }
    accuracy_.repair = std::move(repair);
    return true;
  }

  bool search(const std::vector<std::size_t>& sizes) {
    const auto found = find_smallest_set(sizes, [this](const auto& chosen) { return passes(chosen); });
    if (found) accuracy_.repair->smallest = found->proven;
    return found.has_value();
  }

  EngineMaker& maker_;
  OutputCheck& check_;
  const Recipe& recipe_;
  Accuracy& accuracy_;
  std::string excerpts_;  // a file, from the survey to the search for drift
  int last_build_;
  std::vector<Suspect> suspects_;
  std::unique_ptr<Candidate> proof_;
};

}  // namespace

RepairResult repair_accuracy(EngineMaker& maker, OutputCheck& check, const Recipe& recipe, Accuracy& accuracy,
                             int most_builds) {
  const bool reference_is_sound = std::ranges::none_of(accuracy.outputs, &OutputError::reference_nonfinite);
  if (!reference_is_sound || accuracy.is_undecided()) return {};
  if (recipe.build.precision.value_or(BuildPrecision::kFp32) == BuildPrecision::kFp32) {
    accuracy.notes.emplace_back(
        "No lower precision was asked for, so the cause is TF32 (try --no-tf32), the model's own types, or "
        "the reference.");
    return {};
  }
  RepairSearch search(maker, check, recipe, accuracy, most_builds);
  RepairResult result{search.run()};
  result.ran_out_of_builds = !result.proof && !search.has_builds_left();
  accuracy.builds = maker.builds();
  return result;
}

std::optional<std::string> doubt_about(const Repair& repair, const Profile& fixed) {
  const std::vector<std::string> kept = repair.keep_fp32();
  std::int64_t widened = 0;
  for (const Layer& region : fixed.layers) {
    widened += std::ranges::count_if(region.steps, [&](const Layer& step) {
      return multiplies_matrices(kind_of(step)) && is_one_of(step.precision, "fp32 tf32") &&
             std::ranges::find_first_of(step.sources, kept) == step.sources.end();
    });
  }
  if (widened == 0) return std::nullopt;
  return formatted("TensorRT's compiler then also runs {} in FP32, so the fault and the cost may be theirs.",
                   counted(widened, "other matrix multiplication"));
}

}  // namespace layerscope
