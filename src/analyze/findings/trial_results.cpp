// What `accuracy` and `tune` have proven outweighs what the times suggest.
#include <algorithm>

#include "analyze/findings/families.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

bool was_fp16_wrong(const TrialRecord& record) {
  return record.tuning && std::ranges::any_of(record.tuning->trials, [](const Trial& trial) {
           return trial.verdict == Trial::Verdict::kInaccurate && trial.accuracy &&
                  trial.accuracy->precision == "fp16" && is_one_of(trial.change, "baseline fp16");
         });
}

bool asks_for_fp16(const Finding& finding, const Assessment& profile) {
  const auto is_wide = [&](RowId id) { return is_one_of(profile.row(id).precision, "fp32 tf32"); };
  return is_one_of(finding.id, "fp32-engine precision-fallback") ||
         (is_one_of(finding.id, "tensor-core-miss weight-bound") &&
          std::ranges::any_of(finding.rows(), is_wide));
}

bool gave_nodes_back(const TrialRecord& record) {
  if (!record.tuning || !record.tuning->best) return false;
  const std::optional<Quantization>& best = record.tuning->trials[*record.tuning->best].quantization;
  return best && best->has_given_back();
}

void overrule(Finding& finding, std::string_view fix) {
  finding.fix = fix;
  finding.at_stake_ms.reset();
  finding.severity = Severity::kInfo;
  finding.purpose = Purpose::kBackground;
}

}  // namespace

void respect_trials(const Assessment& profile, std::vector<Finding>& findings) {
  const bool is_repaired = !profile.trials.kept_fp32().empty(), needs_fp32 = was_fp16_wrong(profile.trials);
  const bool has_spared = gave_nodes_back(profile.trials);
  for (Finding& finding : findings) {
    if (is_repaired && asks_for_fp16(finding, profile)) {
      overrule(
          finding,
          "Keep the FP32 constraints: without them the outputs were wrong. Only a model whose values fit "
          "FP16 could do without.");
    } else if (needs_fp32 && asks_for_fp16(finding, profile)) {
      overrule(finding, "Keep FP32: FP16 was tried, and its outputs were wrong.");
    } else if (has_spared && is_one_of(finding.id, "int8-float-output unfused-qdq unfused-residual-add")) {
      overrule(finding,
               "Keep the nodes that `tune` left in floats: with them quantised, too much accuracy was lost.");
    }
  }
}

}  // namespace layerscope
