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

bool OutputError::passed() const {
  return error && *error <= tolerance.error && (!cosine || cosine >= tolerance.cosine);
}

bool Accuracy::passed() const {
  return !outputs.empty() && std::ranges::all_of(outputs, &OutputError::passed);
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

std::optional<double> Trial::parent_ms() const {
  return gpu_ms && gain_ms ? std::optional(*gpu_ms + *gain_ms) : std::nullopt;
}

std::optional<double> Trial::gain_share() const {
  return gain_ms && parent_ms() > 0.0 ? std::optional(*gain_ms / parent_ms().value_or(1)) : std::nullopt;
}

std::vector<std::string> TrialRecord::kept_fp32() const {
  if (!tuning)
    return accuracy && accuracy->repair ? accuracy->repair->keep_fp32() : std::vector<std::string>();
  for (const Trial& trial : tuning->trials) {
    if (trial.verdict == Trial::Verdict::kKept && trial.accuracy && trial.accuracy->repair)
      return trial.accuracy->repair->keep_fp32();
  }
  return {};
}

}  // namespace layerscope
