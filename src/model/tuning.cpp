#include "model/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/format.hpp"
#include "base/strings.hpp"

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

MetricScore::Verdict MetricScore::verdict() const {
  if (figures && figures->most_drop <= max_drop) return Verdict::kPassed;
  return figures && figures->least_drop > max_drop ? Verdict::kFailed : Verdict::kUndecided;
}

int MetricScore::fewest_samples() const {
  constexpr double kTail = 0.025, kLeastDrop = 1e-6;
  return static_cast<int>(
      std::ceil(std::log(kTail) / std::log1p(-std::clamp(max_drop / 100, kLeastDrop, 1.0))));
}

bool MetricScore::has_too_few_samples() const {
  return verdict() == Verdict::kUndecided && samples < fewest_samples();
}

std::string MetricScore::in_words() const {
  if (!figures) return formatted("No sample tells anything by {}", name);
  const std::string text =
      formatted("By {} it scores {:.4g} against {:.4g}: a drop of {:.2f}% ({:.2f} to {:.2f} at 95%, over {})",
                name, figures->value, figures->reference, figures->drop, figures->least_drop,
                figures->most_drop, counted(samples, "held-out sample"));
  if (verdict() != Verdict::kUndecided)
    return formatted("{}, {} the limit of {}%", text, verdict() == Verdict::kPassed ? "within" : "beyond",
                     max_drop);
  return formatted(
      "{}. Those are too few samples to tell whether it is within {}%{}", text, max_drop,
      has_too_few_samples() ? formatted(", which takes at least {}", format_count(fewest_samples())) : "");
}

bool OutputError::passed() const {
  if (is_scored) return same_shape && nonfinite == 0 && reference_nonfinite == 0;
  return error && *error <= tolerance.error && (!cosine || cosine >= tolerance.cosine);
}

bool Accuracy::passed() const {
  return outputs_pass() && (!metric || metric->verdict() == MetricScore::Verdict::kPassed);
}

bool Accuracy::is_undecided() const {
  return outputs_pass() && metric && metric->verdict() == MetricScore::Verdict::kUndecided;
}

bool Accuracy::outputs_pass() const {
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

std::optional<double> Accuracy::loss() const {
  if (!metric) return error();
  return metric->figures ? std::optional(metric->figures->drop) : std::nullopt;
}

std::optional<double> Tuning::baseline_ms() const {
  const std::optional<double> best_ms = best ? trials[*best].gpu_ms : std::nullopt;
  return best_ms && speedup ? std::optional(*best_ms * *speedup) : std::nullopt;
}

std::optional<double> Trial::parent_ms() const {
  return gpu_ms && gain_ms ? std::optional(*gpu_ms + *gain_ms) : std::nullopt;
}

std::optional<double> Trial::gain_share() const {
  return gain_ms && parent_ms() > 0.0 ? std::optional(*gain_ms / parent_ms().value_or(1)) : std::nullopt;
}

std::optional<int> Tuning::best_unquantized() const {
  for (int id = static_cast<int>(trials.size()); id-- > 0;) {
    if (trials[id].verdict == Trial::Verdict::kKept && !trials[id].quantization) return id;
  }
  return std::nullopt;
}

std::vector<int> Tuning::front() const {
  const std::optional<int> plain = best_unquantized();
  const auto is_quantized = [](const Trial& trial) { return trial.quantization && trial.gpu_ms; };
  if (!plain || std::ranges::none_of(trials, is_quantized)) return {};
  const auto loss_of = [&](int id) {
    return trials[id].accuracy ? trials[id].accuracy->loss() : std::nullopt;
  };
  std::vector<int> ids{*plain};
  for (int id = 0; id < std::ssize(trials); ++id) {
    const Trial& trial = trials[id];
    const bool is_a_choice = trial.verdict == Trial::Verdict::kKept ||
                             (trial.chooses_nodes() && trial.verdict != Trial::Verdict::kFailed);
    if (is_quantized(trial) && is_a_choice &&
        (id == best || (trial.gpu_ms < trials[*plain].gpu_ms && loss_of(id))))
      ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](int id) { return trials[id].gpu_ms; });
  std::vector<int> front;
  std::optional<double> least;
  for (const int id : ids) {
    const bool is_better = loss_of(id) && (!least || loss_of(id) < least);
    if (is_better) least = loss_of(id);
    if (is_better || id == best || id == plain) front.push_back(id);
  }
  return front;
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
