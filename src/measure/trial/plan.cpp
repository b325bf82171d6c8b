#include "measure/trial/plan.hpp"

#include <algorithm>
#include <array>

#include "base/lists.hpp"
#include "measure/trial/request.hpp"

namespace layerscope {
namespace {

struct TrialKind {
  std::string_view name;
  std::optional<Proposal> (*propose)(const Situation&);
  double likely_share;  // of the latency, where no finding prices it. It only orders the trials
};

constexpr auto kTrialKinds = std::to_array<TrialKind>({
    {"fp16", propose_fp16, 0.40},
    {"quantize-residuals", propose_quantize_residuals, 0.15},
    {"pad-channels", propose_pad_channels, 0.10},
    {"cuda-graph", propose_cuda_graph, 0.08},
    {"join-layer-norms", propose_join_layer_norms, 0.05},
    {"patch-matmul", propose_patch_matmul, 0.05},
    {"select-early", propose_select_early, 0.04},
    {"split-qkv", propose_split_qkv, 0.04},
    {"bf16", propose_bf16, 0.04},
    {"int8", propose_int8, 0.03},  // it gains more, but is seldom within the tolerance
    {"fp16-io", propose_fp16_io, 0.025},
    {"input-layout", propose_input_layout, 0.02},
    {"aux-streams", propose_aux_streams, 0.015},
    {"workspace", propose_workspace, 0.01},
    {"fold-constants", propose_fold_constants, 0.01},
    {"optimization-level", propose_optimization_level, 0.005},  // its build is several times as long
});

}  // namespace

std::vector<std::string> trial_kind_names() {
  std::vector<std::string> names;
  for (const TrialKind& kind : kTrialKinds) names.emplace_back(kind.name);
  return names;
}

std::vector<Proposal> plan_trials(const Situation& situation, const std::vector<std::string>& skipped) {
  const double whole_ms =
      situation.profile.latency.gpu.typical().value_or(situation.profile.total_ms.value_or(1));
  std::vector<std::pair<double, Proposal>> ranked;
  for (const TrialKind& kind : kTrialKinds) {
    if (is_among(skipped, kind.name) || std::ranges::count(situation.tried, kind.name, &Trial::change) > 0)
      continue;
    std::optional<Proposal> proposal = kind.propose(situation);
    if (!proposal) continue;
    Trial& trial = proposal->trial;
    trial.change = kind.name;
    const bool applies = trial.verdict != Trial::Verdict::kNotApplicable;
    // Precision changes every kernel, so what is tried before it would have to be tried again.
    const double expected_ms =
        kind.name == "fp16" ? whole_ms : trial.predicted_ms.value_or(kind.likely_share * whole_ms);
    ranked.emplace_back(applies ? expected_ms : -1, std::move(*proposal));
  }
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<double, Proposal>::first);
  std::vector<Proposal> plan;
  for (auto& [expected_ms, proposal] : ranked) plan.push_back(std::move(proposal));
  return plan;
}

}  // namespace layerscope
