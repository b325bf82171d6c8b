#include "model/tuning.hpp"

#include <algorithm>
#include <unordered_set>

namespace layerscope {

std::vector<std::string> Repair::keep_fp32() const {
  std::vector<std::string> nodes;
  std::unordered_set<std::string_view> seen;
  for (const Suspect& culprit : culprits) {
    for (const std::string& node : culprit.keep) {
      if (seen.insert(node).second) nodes.push_back(node);
    }
  }
  return nodes;
}

bool OutputError::within(const Tolerance& tolerance) const {
  if (!error || !tolerance.cosine) return error && *error <= tolerance.error;
  constexpr double kForIntegers = 0.25;  // their error is a share, which does not grow with their count
  return cosine ? *error <= tolerance.error && *cosine >= *tolerance.cosine
                : *error <= kForIntegers * tolerance.error;
}

bool Accuracy::passed() const {
  return !outputs.empty() &&
         std::ranges::all_of(outputs, [&](const OutputError& output) { return output.within(tolerance); });
}

std::int64_t Accuracy::nonfinite() const {
  std::int64_t count = 0;
  for (const OutputError& output : outputs) count += output.nonfinite;
  return count;
}

std::optional<double> Accuracy::error() const {
  std::optional<double> worst;
  for (const OutputError& output : outputs) {
    if (!output.error) return std::nullopt;
    worst = std::max(worst, output.error);
  }
  return worst;
}

}  // namespace layerscope
