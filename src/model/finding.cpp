#include "model/finding.hpp"

#include <algorithm>
#include <tuple>

namespace layerscope {

bool has_error(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings,
                             [](const Finding& finding) { return finding.severity == Severity::kError; });
}

void grade_by_stake(std::vector<Finding>& findings, double whole_ms) {
  constexpr double kShareWorthAWarning = 0.05;
  constexpr double kMsWorthAWarning = 0.02;  // less is a few launches
  const double least = std::max(kShareWorthAWarning * whole_ms, kMsWorthAWarning);
  for (Finding& finding : findings) {
    if (finding.at_stake_ms && finding.severity != Severity::kError)
      finding.severity = *finding.at_stake_ms >= least ? Severity::kWarning : Severity::kInfo;
  }
}

void rank_findings(std::vector<Finding>& findings) {
  const auto rank = [](const Finding& finding) {
    const bool error = finding.severity == Severity::kError;
    return std::tuple(!error, !finding.leads, error ? 0 : -finding.at_stake_ms.value_or(0), finding.severity);
  };
  std::ranges::stable_sort(findings, [&](const Finding& a, const Finding& b) { return rank(a) < rank(b); });
}

}  // namespace layerscope
