#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/run/run.hpp"
#include "model/profile.hpp"

namespace layerscope {

// The options of docs/tune.md.
struct TrialRequest {
  RunRequest run;
  std::vector<std::string> references{};
  std::optional<double> tolerance{}, budget_minutes{};
  std::optional<int> most_builds{};
  std::vector<int> batches{};
  std::vector<std::string> skipped{};  // kinds of trial
  std::vector<std::string> profile{};  // for a dry run: files that price the plan
  bool dry_run = false;
};

struct TrialResult {
  RunResult run;
  TrialRecord record{};
};

using RecordEncoder = std::function<std::string(const TrialRecord&)>;

// Each throws for a request that is wrong.
TrialResult check_accuracy(const TrialRequest& request, const RecordEncoder& encode);
TrialResult tune_model(const TrialRequest& request, const RecordEncoder& encode);

std::vector<std::string> trial_kind_names();

}  // namespace layerscope
