#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/lists.hpp"
#include "measure/run/run.hpp"
#include "model/profile.hpp"

namespace layerscope {

inline constexpr int kDefaultMostBuilds = 12;
inline constexpr double kDefaultMaxDrop = 1;

// The options of docs/tune.md.
struct TrialRequest {
  RunRequest run;
  std::vector<std::string> references{};
  std::vector<std::string> random_inputs{};  // each LOW:HIGH or NAME:LOW:HIGH
  std::string metric{}, labels{};
  std::optional<double> tolerance{}, max_drop{}, budget_minutes{};
  std::optional<int> most_builds{};
  std::vector<std::string> precisions{};
  std::vector<std::string> skipped{};  // kinds of trial
  std::vector<std::string> allowed{};  // kinds of change that need the user's leave
  std::vector<std::string> profile{};  // for a dry run: files that price the plan
  bool dry_run = false;

  template <typename Visit>
  void for_each_field(const Visit& visit) {
    run.for_each_field(visit);
    visit("reference", references);
    visit("random_inputs", random_inputs);
    visit("metric", metric);
    visit("labels", labels);
    visit("tolerance", tolerance);
    visit("max_drop", max_drop);
    visit("budget", budget_minutes);
    visit("max_builds", most_builds);
    visit("precisions", precisions);
    visit("skip", skipped);
    visit("allow", allowed);
    visit("profile", profile);
    visit("dry_run", dry_run);
  }

  // Lists the requested precisions that take Q/DQ nodes.
  [[nodiscard]] std::vector<std::string> quantized_types() const {
    std::vector<std::string> types;
    for (const char* const type : {"int8", "fp8"}) {
      if (is_among(precisions, type)) types.emplace_back(type);
    }
    return types;
  }
  // Whether the user has said what to check the engines on.
  [[nodiscard]] bool has_values() const { return !run.input_files.empty() || !random_inputs.empty(); }
};

struct TrialResult {
  RunResult run;
  TrialRecord record{};
};

// Each throws for a request that is wrong.
void check_tuning_options(const TrialRequest& request);
TrialResult check_accuracy(const TrialRequest& request);
TrialResult tune_model(const TrialRequest& request);

std::vector<std::string> trial_kind_names();

}  // namespace layerscope
