#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_join_layer_norms(const Situation& situation) {
  const auto& join = situation.profile.model_join;
  if (!join || join->split_norms.empty() || situation.has_rewrite("join-layer-norms")) return std::nullopt;
  Proposal proposal(situation, "Join each layer norm that was exported in pieces into one node");
  proposal.recipe.rewrites.push_back({"join-layer-norms"});
  return proposal.priced_by(situation, {"layer-norm-in-pieces"})
      .inapplicable_if(situation.release.lacks(tensorrt::Feature::kNormalizationLayer),
                       "This TensorRT has no layer for it");
}

}  // namespace layerscope
