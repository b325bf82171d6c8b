#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_fp16(const Situation& situation) {
  using enum BuildPrecision;
  if (situation.computes_in(kFp16) || situation.computes_in(kBf16)) return std::nullopt;
  Proposal proposal(
      situation, situation.types_from_model ? "Cast the model's nodes to FP16" : "Let the builder use FP16");
  proposal.recipe.build.precision = situation.is_fp32() ? kFp16 : kBest;
  return proposal.priced_by(situation, {"fp32-engine", "precision-fallback"});
}

}  // namespace layerscope
