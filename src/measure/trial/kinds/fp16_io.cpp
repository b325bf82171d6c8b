#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_fp16_io(const TuningState& state) {
  const BuildSettings& build = state.recipe.build;
  if (!state.computes_in(BuildPrecision::kFp16) || !build.input_formats.empty() ||
      !build.output_formats.empty())
    return std::nullopt;
  Proposal proposal(state, "Take the inputs and give the outputs in FP16");
  proposal.trial.changes_feeding = true;
  return proposal.rewriting({"fp16-io"}).unless_ends_are_cheap(state, true);
}

}  // namespace layerscope
