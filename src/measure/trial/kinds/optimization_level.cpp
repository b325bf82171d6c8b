#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_optimization_level(const Situation& situation) {
  constexpr int kWidestSearch = 5;
  if (situation.recipe.build.optimization_level == kWidestSearch) return std::nullopt;
  Proposal proposal(situation, "Let the builder search longer, at optimisation level 5");
  proposal.recipe.build.optimization_level = kWidestSearch;
  return proposal.priced_by(situation, {"tensor-core-miss"})
      .inapplicable_if(situation.release.lacks(tensorrt::Feature::kOptimizationLevel),
                       "This TensorRT has no optimisation levels");
}

}  // namespace layerscope
