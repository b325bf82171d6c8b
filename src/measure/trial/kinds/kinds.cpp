#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

#include "analyze/findings/layers/survey.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/verdict.hpp"
#include "tensorrt/quantization.hpp"

namespace layerscope {

bool TuningState::has_node(std::string_view operators) const {
  return std::ranges::any_of(profile.model->nodes,
                             [&](const SourceNode& node) { return is_one_of(node.op, operators); });
}

bool TuningState::has_rewrite(std::string_view name) const {
  return std::ranges::count(recipe.rewrites, name, &Rewrite::name) > 0;
}

bool TuningState::has_tried(std::string_view change) const {
  return std::ranges::any_of(tuning.trials, [&](const Trial& trial) {
    // A graph needs no build, and gains more as the kernels get shorter.
    const bool is_outdated =
        change == "cuda-graph" && trial.verdict == Trial::Verdict::kNoGain && trial.parent != tuning.best;
    return trial.change == change && !is_outdated && !is_among(to_retry, &trial - tuning.trials.data());
  });
}

std::optional<int> TuningState::faulty_trial() const {
  for (int id = 0; id < std::ssize(tuning.trials); ++id) {
    const Trial& trial = tuning.trials[id];
    if (trial.verdict == Trial::Verdict::kInaccurate && (id == 0 || (trial.change == "fp16" && wins(trial))))
      return id;
  }
  return std::nullopt;
}

bool TuningState::is_fp32() const {
  return recipe.build.precision.value_or(BuildPrecision::kFp32) == BuildPrecision::kFp32;
}

bool TuningState::is_quantized_to(std::string_view types) const {
  return std::ranges::any_of(onnx::quantized_types(*profile.model),
                             [&](const std::string& type) { return is_one_of(type, types); });
}

bool TuningState::computes_in(BuildPrecision precision) const {
  if (recipe.build.precision == precision) return true;
  if (recipe.build.precision == BuildPrecision::kBest && precision != BuildPrecision::kBf16) return true;
  if (precision == BuildPrecision::kInt8) return is_quantized_to("int8");
  return types_from_model && std::ranges::any_of(profile.model->tensors, [&](const SourceTensor& tensor) {
           return tensor.stored && tensor.dtype == name_of(precision);
         });
}

const Finding* TuningState::finding(std::string_view id) const {
  const auto found = std::ranges::find(profile.findings, id, &Finding::id);
  return found == profile.findings.end() ? nullptr : &*found;
}

Proposal::Proposal(const TuningState& state, std::string description)
    : trial{.description = std::move(description)}, recipe(state.recipe) {}

Proposal& Proposal::rewriting(Rewrite change) {
  recipe.rewrites.push_back(change);
  rewrite = std::move(change);
  return *this;
}

Proposal& Proposal::priced_by(std::initializer_list<std::string_view> findings) {
  pricing = findings;
  return *this;
}

Proposal& Proposal::priced_by_its_part_of(std::string_view finding) {
  gains_only_where_it_changes = true;
  return priced_by({finding});
}

Proposal& Proposal::inapplicable_if(bool is_so, std::string_view reason) {
  if (is_so && trial.verdict == Trial::Verdict::kPlanned) {
    trial.verdict = Trial::Verdict::kNotApplicable;
    trial.note = reason;
  }
  return *this;
}

Proposal& Proposal::unless_ends_are_cheap(const TuningState& state, bool outputs_too) {
  const Profile& profile = state.profile;
  if (!profile.total_ms || !profile.roofline) return *this;
  const Survey survey(profile);
  double most_ms = survey.sum_ms(survey.select(
      [&](int id) { return survey.converts_input(id) || (outputs_too && survey.converts_output(id)); }));
  // A layer may also convert as it reads or writes. Narrowing then saves two bytes an element.
  std::vector<int> ends = profile.model->inputs;
  if (outputs_too) extend(ends, profile.model->outputs);
  for (const int id : ends) {
    const std::optional<double> elements = element_count(profile.model->tensors[id]);
    if (!elements) return *this;
    most_ms += 2 * *elements / profile.roofline->bytes_per_s * 1e3;
  }
  return inapplicable_if(
      most_ms < kLeastGainShare * *profile.total_ms,
      formatted("It could save an estimated {} ms at most, too little to keep", format_ms(most_ms)));
}

}  // namespace layerscope
