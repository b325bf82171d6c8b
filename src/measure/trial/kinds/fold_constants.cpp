#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_fold_constants(const Situation& situation) {
  // TensorRT folds constants itself, but shape arithmetic can hide a pattern from its fusions.
  if (!situation.has_node("Shape") || situation.has_rewrite("fold-constants")) return std::nullopt;
  Proposal proposal(situation, "Fold constants and fixed shapes");
  proposal.recipe.rewrites.push_back({"fold-constants"});
  return proposal;
}

}  // namespace layerscope
