#include <algorithm>
#include <cmath>

#include "analyze/report/build_report.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kWaterfallSteps = 20;
constexpr double kLargeShareOutside = 0.25;

// `changes` come largest first. Gains are drawn before losses, so that the bars form one valley.
template <typename Change>
std::vector<Step> waterfall(const std::vector<Change>& changes, double start_ms) {
  std::vector<Step> steps;
  Step rest{.index = -1, .count = 0};
  for (std::size_t index = 0; index < changes.size(); ++index) {
    if (index < kWaterfallSteps) {
      steps.push_back({.index = static_cast<int>(index), .delta_ms = changes[index].delta_ms});
    } else {
      ++rest.count;
      rest.delta_ms += changes[index].delta_ms;
    }
  }
  std::ranges::stable_sort(steps, [](const Step& a, const Step& b) { return a.delta_ms < b.delta_ms; });
  if (rest.count > 0) steps.push_back(rest);
  for (Step& step : steps) {
    step.from_ms = start_ms;
    start_ms += step.delta_ms;
  }
  return steps;
}

}  // namespace

Waterfalls build_waterfalls(const Diff& diff) {
  const double before_ms = diff.before_ms().value_or(0);
  Waterfalls result;
  result.groups = waterfall(diff.groups, before_ms);
  result.causes = waterfall(diff.causes, before_ms);
  if (diff.gate.before_ms > 0 && diff.gate.after_ms > 0) {
    result.speedup = diff.gate.before_ms / diff.gate.after_ms;
  }
  const double change_ms = diff.gate.after_ms - diff.gate.before_ms;
  result.within_noise = std::abs(change_ms) <= diff.gate.noise_ms;
  const double outside_ms = change_ms - diff.delta_ms();
  if (!result.within_noise && std::abs(outside_ms) > kLargeShareOutside * std::abs(change_ms)) {
    result.outside_ms = outside_ms;
  }
  return result;
}

}  // namespace layerscope
