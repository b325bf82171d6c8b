#include "analyze/findings/findings.hpp"

#include <algorithm>
#include <array>

#include "analyze/doctor/diagnose_logs.hpp"
#include "analyze/findings/families.hpp"

namespace layerscope {

std::vector<Finding> find_problems(const Assessment& profile, const std::vector<Evidence>& files) {
  // Each family appends to the list, and may look at what is there so as not to price the same time again.
  static const std::array kFamilies{
      find_load_problems,       find_frame_problems,     find_trace_problems, find_measurement_problems,
      find_visibility_problems, find_framework_problems, find_layer_problems};
  std::vector<Finding> findings;
  for (const auto find : kFamilies) find(profile, findings);
  // What the times show is priced, and so says more than a log's warning of the same thing. So does a check
  // of accuracy.
  for (Finding& logged : diagnose_logs(files)) {
    const std::optional<Accuracy>& accuracy = profile.trials.accuracy;
    if (logged.id == "fp16-range" && accuracy && (accuracy->passed() || accuracy->repair)) continue;
    const auto same = [&](const Finding& finding) {
      return finding.id == logged.id || (finding.id == "enqueue-waits" && logged.id == "enqueue-bound");
    };
    if (std::ranges::none_of(findings, same)) findings.push_back(std::move(logged));
  }
  respect_trials(profile, findings);
  const double inference_ms = profile.total_ms.value_or(profile.latency.gpu.typical().value_or(0));
  // A frame that mostly sleeps, as a service's does, makes its engine's time no less important.
  grade_by_stake(findings,
                 profile.frame ? std::max(inference_ms, profile.frame->busiest_lane_ms(-1)) : inference_ms);
  rank_findings(findings);
  return findings;
}

}  // namespace layerscope
