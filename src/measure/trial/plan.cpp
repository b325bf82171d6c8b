#include "measure/trial/plan.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "measure/trial/price.hpp"

namespace layerscope {
namespace {

struct TrialKind {
  std::string_view name;
  std::optional<Proposal> (*propose)(const TuningState&);
  double likely_share;  // of the latency, where no finding prices it. It only orders the trials
  // Of the longest build so far. It is low where most kernels' timings are in the builder's cache already.
  double build_share;
  PriceMultiples gain_over_price{0, 1};  // docs/benchmarks.md says where these are from
  bool changes_values = false;           // so that it must be checked on the user's own
  bool is_a_search = false;              // of several trials, which itself knows when it is over
};

constexpr double kGoesFirst = 100;  // precision changes every kernel, so earlier trials would be wasted

constexpr double kCachedBuildShare = 0.5;

constexpr auto kTrialKinds = std::to_array<TrialKind>({
    {"cuda-graph", propose_cuda_graph, 0.08, 0, {0.4, 1.35}},
    {"fp16", propose_fp16, kGoesFirst, 2.5, {0.4, 1.35}, true},
    {"keep-fp32", propose_keep_fp32, kGoesFirst, 1.5, {0, 1}, true},
    {"fp32", propose_fp32, 1, 1, {0, 1}, true},
    {"int8-qdq", propose_int8_qdq, 0.12, 1.5, {0, 1}, true, true},
    {"fp8-qdq", propose_fp8_qdq, 0.11, 1.5, {0, 1}, true, true},
    {"quantize-residuals", propose_quantize_residuals, 0.15, 0.8, {0.5, 1.4}, true},
    {"pad-channels", propose_pad_channels, 0.10, 1, {0.4, 1.15}},
    {"join-layer-norms", propose_join_layer_norms, 0.01, 0.5},
    {"patch-matmul", propose_patch_matmul, 0.05, 0.5, {0.35, 1.8}},
    {"select-early", propose_select_early, 0.04, 0.5},
    {"split-qkv", propose_split_qkv, 0.04, 0.5, {0.1, 1.1}},
    {"bf16", propose_bf16, 0.04, 1, {0, 1}, true},
    {"int8", propose_int8, 0.03, 1.5, {0, 1}, true},  // it gains more, but is seldom within the tolerance
    {"fp16-io", propose_fp16_io, 0.025, 0.5, {0, 1}, true},
    {"input-layout", propose_input_layout, 0.02, 0.5, {0, 1}, true},
    {"aux-streams", propose_aux_streams, 0.015, 0.5},
    {"workspace", propose_workspace, 0.01, 1},
    {"fold-constants", propose_fold_constants, 0.005, 0.5},
    {"optimization-level", propose_optimization_level, 0.01, 3},
});

struct Planned {
  const TrialKind* kind;
  Proposal proposal;
  double gain_per_build = 0;
};

// Leaves out a rewrite that has no place in the model, and tells the others where theirs are.
void ask_rewrites(const TuningState& state, RewritePlaces& places, std::vector<Planned>& plan) {
  std::vector<Rewrite> wanted;
  for (const Planned& one : plan) {
    if (one.proposal.rewrite) wanted.push_back(*one.proposal.rewrite);
  }
  const std::vector<PlacesFound> found = places.find(state.recipe.rewrites, wanted);
  std::vector<Planned> kept;
  std::size_t next = 0;
  for (Planned& one : plan) {
    Proposal& proposal = one.proposal;
    if (proposal.rewrite && found.empty()) {
      constexpr std::string_view kUnknown = "It is unknown if the model has a place for it";
      proposal.pricing.clear();
      proposal.inapplicable_if(!state.request.dry_run, kUnknown);
      if (proposal.trial.note.empty()) proposal.trial.note = kUnknown;
      proposal.trial.warnings.push_back(
          formatted("The rewrites could not be tried: {}.", places.why_unknown()));
    } else if (proposal.rewrite) {
      const PlacesFound& own = found[next++];
      if (own.nodes.empty() && own.obstacle.empty()) continue;
      proposal.changed_nodes = own.nodes;
      proposal.inapplicable_if(!own.obstacle.empty(), as_sentence(own.obstacle));
    }
    kept.push_back(std::move(one));
  }
  plan = std::move(kept);
}

}  // namespace

std::vector<std::string> trial_kind_names() {
  std::vector<std::string> names;
  for (const TrialKind& kind : kTrialKinds) names.emplace_back(kind.name);
  return names;
}

Trial baseline_trial() { return {.change = "baseline", .description = "Build the model as asked"}; }

std::vector<Proposal> plan_trials(const TuningState& state, RewritePlaces& places) {
  const bool has_engine = state.tuning.best.has_value();
  std::vector<Planned> plan;
  for (const TrialKind& kind : kTrialKinds) {
    if (is_among(state.request.skipped, kind.name) || (!kind.is_a_search && state.has_tried(kind.name)))
      continue;
    if (!has_engine && !is_one_of(kind.name, "keep-fp32 fp32")) continue;
    if (std::optional<Proposal> proposal = kind.propose(state)) plan.push_back({&kind, std::move(*proposal)});
  }
  ask_rewrites(state, places, plan);
  const double whole_ms = state.profile.latency.gpu.typical().value_or(state.profile.total_ms.value_or(1));
  for (auto& [kind, proposal, gain_per_build] : plan) {
    Trial& trial = proposal.trial;
    trial.change = kind->name;
    trial.parent = state.tuning.best.value_or(0);
    proposal.build_share = proposal.continues_a_search ? kCachedBuildShare : kind->build_share;
    proposal
        .inapplicable_if(
            trial.changes_feeding && !is_among(state.request.allowed, "io"),
            "It changes how your program must feed the engine or read it, so it needs --allow io")
        .inapplicable_if(kind->changes_values && !state.request.has_values(),
                         "It changes the values, so it needs --inputs or --random-inputs to be checked on");
    set_price(proposal, state.profile, kind->gain_over_price);
    const std::optional<GainRange>& range = trial.predicted_range;
    const double share = proposal.continues_a_search ? kGoesFirst : kind->likely_share;
    const double gain_ms =
        range && share < kGoesFirst ? (range->least_ms + range->most_ms) / 2 : share * whole_ms;
    gain_per_build = trial.verdict == Trial::Verdict::kNotApplicable ? -1
                     : kind->build_share > 0 ? gain_ms / kind->build_share
                                             : std::numeric_limits<double>::infinity();
  }
  std::ranges::stable_sort(plan, std::greater{}, &Planned::gain_per_build);
  std::vector<Proposal> proposals;
  proposals.reserve(plan.size());
  for (Planned& one : plan) proposals.push_back(std::move(one.proposal));
  return proposals;
}

}  // namespace layerscope
