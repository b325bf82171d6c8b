#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"

// Two or more runs compared. "Before" is the first run and "after" the last. A diff stands alone: it
// points into no profile.
namespace layerscope {

struct DiffRun {
  std::string label;
  std::vector<InputFile> inputs;
  std::string gpu, tensorrt;
  std::optional<std::int64_t> iterations, batch;
  std::int64_t layer_count = 0;
  std::optional<double> total_ms;  // the sum over layers
  std::optional<double> gpu_ms;    // the latency
  std::optional<double> frame_ms, frames_per_second;
  std::optional<double> throughput_qps, joules;
};

// The layers that one run has in a group, and their time.
struct DiffSide {
  std::vector<int> layers;
  std::vector<std::string> names;
  double ms = 0;
};

enum class MatchedBy : std::uint8_t { kName, kSources, kStructure, kPosition };
template <>
inline constexpr std::array kNamesOf<MatchedBy>{"name", "sources", "structure", "position"};

enum class Cause : std::uint8_t {
  kFusion,
  kPrecision,
  kTactic,
  kReformat,
  kShape,
  kDevice,
  kAdded,
  kRemoved,
  kUnexplained,
  kNoise,
  kUnchanged
};
template <>
inline constexpr std::array kNamesOf<Cause>{"fusion",      "precision", "tactic",   "reformat",
                                            "shape",       "device",    "added",    "removed",
                                            "unexplained", "noise",     "unchanged"};

// Layers that do the same part of the model in every run. Each layer is in exactly one group.
struct DiffGroup {
  std::string name;
  std::vector<DiffSide> sides;  // one for each run
  double delta_ms = 0;
  double noise_ms = 0;                  // a change up to this size says nothing
  std::optional<MatchedBy> matched_by;  // none if only one run has the group
  Cause cause = Cause::kUnexplained;
  std::string detail;  // every difference seen, in words: "3 layers became 1; fp32 to int8"
};

// The groups that share a cause.
struct DiffCause {
  Cause cause = Cause::kUnexplained;
  double delta_ms = 0;
  std::int64_t groups = 0;
};

// One quantity in every run, such as the time of a layer type. Null where a run does not have it.
struct DiffRow {
  std::string name;
  std::vector<std::optional<double>> ms;
};

// Nodes that the last run has quantised and the first has not. Their time afterwards includes the
// conversions.
struct QuantizationChange {
  std::vector<std::string> nodes, qdq_nodes;
  double before_ms = 0, after_ms = 0;
};

// One kind of memory in every run.
struct DiffMemory {
  std::string name;
  std::vector<std::optional<double>> bytes;
};

// The figure that decides whether the last run is slower than the first.
struct DiffGate {
  std::string measure;  // gpu_latency host_latency layer_sum frame; empty if the runs share none
  double before_ms = 0, after_ms = 0;
  double noise_ms = 0;                    // half the width of the change's confidence interval
  std::vector<std::string> objections{};  // why the runs are not fit for a gate
  std::optional<double> fail_above{};     // percent
  bool tripped = false;
};

// A difference in how the first and the last run were made.
struct SetupChange {
  std::string text;              // "the CUDA graph went from on to off"
  bool changes_the_job = false;  // so that their times cannot be held against each other
};

struct Diff {
  std::vector<DiffRun> runs;
  std::vector<SetupChange> setup;
  std::vector<std::string> warnings;
  bool timed = true;              // every run has layer times; if not, no time of a group means anything
  std::vector<DiffGroup> groups;  // the largest change first
  std::vector<DiffGroup> kernel_groups;  // the same with compiled regions opened; empty if there are none
  std::vector<DiffCause> causes;
  std::vector<QuantizationChange> quantization_losses;  // those beyond noise, the largest first
  std::vector<QuantizationChange> quantization_gains;   // all the others
  std::string quantization_advice;
  std::vector<DiffRow> stages;  // in the order of a frame; empty unless every run has them
  std::vector<DiffRow> types, precisions, modules;
  std::vector<DiffRow> findings;  // potential saving, by id
  std::vector<DiffMemory> memory;
  DiffGate gate;

  // The layer sums or, with none, the latencies.
  [[nodiscard]] std::optional<double> before_ms() const {
    return timed ? runs.front().total_ms : if_measured(gate.before_ms);
  }
  [[nodiscard]] std::optional<double> after_ms() const {
    return timed ? runs.back().total_ms : if_measured(gate.after_ms);
  }
  [[nodiscard]] double delta_ms() const {
    return change_between(before_ms().value_or(0), after_ms().value_or(0));
  }

 private:
  [[nodiscard]] std::optional<double> if_measured(double ms) const {
    return gate.measure.empty() ? std::nullopt : std::optional(ms);
  }
};

}  // namespace layerscope
