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

}  // namespace

void respect_trials(const Assessment& profile, std::vector<Finding>& findings) {
  const bool is_repaired = !profile.trials.kept_fp32().empty();
  if (!is_repaired && !was_fp16_wrong(profile.trials)) return;
  for (Finding& finding : findings) {
    if (!asks_for_fp16(finding, profile)) continue;
    finding.fix = is_repaired
                      ? "Keep the FP32 constraints: without them the outputs were wrong. Only a model whose "
                        "values fit FP16 could do without."
                      : "Keep FP32: FP16 was tried, and its outputs were wrong.";
    finding.at_stake_ms.reset();
    finding.severity = Severity::kInfo;
    finding.purpose = Purpose::kBackground;
  }
}

}  // namespace layerscope
