#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_optimization_level(const TuningState& state) {
  constexpr int kWidestSearch = 5;
  if (state.recipe.build.optimization_level == kWidestSearch) return std::nullopt;
  Proposal proposal(state, "Let the builder search longer, at optimisation level 5");
  proposal.recipe.build.optimization_level = kWidestSearch;
  return proposal.priced_by({"tensor-core-miss"})
      .inapplicable_if(state.release.lacks(tensorrt::Feature::kOptimizationLevel),
                       "This TensorRT has no optimisation levels");
}

}  // namespace layerscope
