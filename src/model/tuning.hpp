#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "model/recipe.hpp"

// The results of `accuracy` and `tune`. docs/tune.md explains the fields.
namespace layerscope {

struct Tolerance {
  double error = 0;  // the largest that passes
  // Of a default. The largest error grows with an output's size, so it must be lax, and this need not be.
  std::optional<double> cosine{};
};

struct OutputError {
  std::string name;
  std::optional<double> max_abs, error,
      cosine;  // null beside NaN, Inf or another shape; integers have no cosine
  std::int64_t nonfinite = 0, reference_nonfinite = 0;
  bool same_shape = true;
  Tolerance tolerance{};   // the check's, unless it holds integers or comes through Q/DQ nodes
  bool is_scored = false;  // a metric judges its values, in place of the tolerance

  [[nodiscard]] bool passed() const;
};

// An engine's score at the user's task, beside the reference's. Drops are in percent of the reference's
// score.
struct MetricScore {
  struct Figures {
    double reference = 0, value = 0, drop = 0;
    double least_drop = 0, most_drop = 0;  // at 95%
  };
  // Only a drop that is shown to be within the limit passes.
  enum class Verdict : std::uint8_t { kPassed, kFailed, kUndecided };

  std::string name;
  std::vector<std::string> outputs;
  std::string reading;  // what it took those for
  double max_drop = 0;
  int samples = 0;                   // that told anything
  std::optional<Figures> figures{};  // null if there were none

  [[nodiscard]] Verdict verdict() const;
  // How many samples it takes to pass when the engine differs in none of them.
  [[nodiscard]] int fewest_samples() const;
  [[nodiscard]] bool has_too_few_samples() const;
  // Its figures and what they mean, without the last full stop.
  [[nodiscard]] std::string in_words() const;
};
template <>
inline constexpr std::array kNamesOf<MetricScore::Verdict>{"passed", "failed", "undecided"};

enum class FaultCause : std::uint8_t { kOverflow, kUnderflow, kAccumulation };
template <>
inline constexpr std::array kNamesOf<FaultCause>{"overflow", "underflow", "accumulation"};

struct Suspect {
  std::string node;
  FaultCause cause = FaultCause::kOverflow;
  double value = 0;  // the magnitude that is out of range, or the relative error that the node adds
  std::vector<std::string> keep;  // what must be FP32 to clear it
  bool shows_as_nan = false;      // if it does harm at all
};

struct Repair {
  std::vector<Suspect> culprits;
  std::vector<OutputError> outputs;  // of the rebuild that proves it
  bool smallest = false;             // each culprit was shown to be needed
  std::optional<double> gpu_ms, cost_ms;
  std::optional<MetricScore> metric{};  // of that rebuild

  [[nodiscard]] std::vector<std::string> keep_fp32() const;
};

struct Accuracy {
  // An engine that only agrees with the baseline has not been shown to be right.
  enum class Reference : std::uint8_t { kFp32, kSaved, kBaseline };
  std::vector<OutputError> outputs;
  Tolerance tolerance;
  std::optional<MetricScore> metric{};
  Reference reference = Reference::kFp32;
  bool random_inputs = false;
  std::optional<int> samples;  // the inferences that it was judged on
  std::string precision;
  std::optional<Repair> repair;
  std::vector<std::string> notes;
  int builds = 0;

  [[nodiscard]] bool passed() const;
  [[nodiscard]] bool outputs_pass() const;
  // Whether only more samples can tell, so that there is nothing to repair.
  [[nodiscard]] bool is_undecided() const;
  [[nodiscard]] std::int64_t nonfinite() const;
  [[nodiscard]] std::optional<double> error() const;  // the worst output's
  [[nodiscard]] std::optional<double> loss() const;   // the metric's drop, or with no metric that error
};

template <>
inline constexpr std::array kNamesOf<Accuracy::Reference>{"fp32", "saved", "baseline"};

// A check is named after the narrowest type of its build, which for trtexec's "best" is INT8.
inline std::string checked_type(std::string_view precision) {
  return std::string(precision == "best" ? "int8" : precision);
}

struct GainRange {
  double least_ms = 0, most_ms = 0;
};

struct Trial {
  enum class Verdict : std::uint8_t { kPlanned, kKept, kNoGain, kInaccurate, kFailed, kNotApplicable };
  std::optional<int> parent{};
  std::string change{}, description{};
  std::string finding{};  // that gave the prediction
  std::optional<double> predicted_ms{};
  std::optional<GainRange> predicted_range{};
  bool changes_feeding = false;  // the caller must give or take other types or layouts
  Verdict verdict = Verdict::kPlanned;
  // These are measured in turns with its parent. The gain is known to within the margin, at 99%.
  std::optional<double> gpu_ms{}, gain_ms{}, margin_ms{};
  std::optional<Accuracy> accuracy{};
  std::optional<Quantization> quantization{};
  std::optional<double> memory_bytes{};  // of the engine and one context
  std::string note{};
  std::vector<std::string> warnings{};  // of its build and its checks
  std::optional<int> build_limit{};     // the --max-builds that cut its search short
  double seconds = 0;                   // 0 if it never began

  // Whether it is a step of the search for a precision, and not another change to a quantised engine.
  [[nodiscard]] bool chooses_nodes() const {
    return quantization && change == trial_kind_for(quantization->type);
  }
  [[nodiscard]] std::optional<double> parent_ms() const;  // in the same turns
  [[nodiscard]] std::optional<double> gain_share() const;
};
template <>
inline constexpr std::array kNamesOf<Trial::Verdict>{"planned",    "kept",   "no-gain",
                                                     "inaccurate", "failed", "not-applicable"};

struct BatchPoint {
  int batch = 0;
  std::optional<double> gpu_ms{};
  std::optional<double> items_per_s{};
  std::optional<double> p99_ms{};  // with none, the rate was derived from `gpu_ms`
  std::string note{};
};

struct Tuning {
  std::vector<Trial> trials;  // an id is an index, and the baseline is first
  std::optional<int> best;
  std::optional<double> speedup;  // of the best over the baseline, measured in turns
  std::vector<BatchPoint> batches;
  std::string fingerprint;       // of the model, its weights, the inputs, the options, the GPU and TensorRT
  std::optional<Recipe> recipe;  // of the best
  bool is_checked = true;        // false if there were no inputs to check the engines on

  // The baseline's latency under the conditions in which the best was timed, as clocks drift between races.
  [[nodiscard]] std::optional<double> baseline_ms() const;
  // The engines to choose among, the fastest first: the best, the best with no Q/DQ nodes of ours, and those
  // that no other beats in both time and accuracy. Empty if nothing was quantised.
  [[nodiscard]] std::vector<int> front() const;
  [[nodiscard]] std::optional<int> best_unquantized() const;
  [[nodiscard]] bool is_plan() const { return trials.front().verdict == Trial::Verdict::kPlanned; }
};

// What builds the saved engine again, run in its folder.
struct Reproduction {
  std::string layerscope, trtexec, python;
};

struct TrialRecord {
  std::optional<Accuracy> accuracy;
  std::optional<Tuning> tuning;
  std::optional<Reproduction> reproduction;

  // The nodes that the saved engine needs in FP32 to be right.
  [[nodiscard]] std::vector<std::string> kept_fp32() const;
};

}  // namespace layerscope
