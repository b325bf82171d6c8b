#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

namespace layerscope {

std::optional<Proposal> propose_fp16_io(const Situation& situation) {
  const SourceGraph& model = *situation.profile.model;
  const auto is_wide = [&](int tensor) { return model.tensors[tensor].dtype == "fp32"; };
  const BuildSettings& build = situation.recipe.build;
  if (!situation.computes_in(BuildPrecision::kFp16) || situation.has_rewrite("fp16-io") ||
      !build.input_formats.empty() || !build.output_formats.empty() ||
      (std::ranges::none_of(model.inputs, is_wide) && std::ranges::none_of(model.outputs, is_wide)))
    return std::nullopt;
  Proposal proposal(situation, "Take the inputs and give the outputs in FP16");
  proposal.trial.changes_feeding = true;
  proposal.recipe.rewrites.push_back({"fp16-io"});
  return proposal.unless_ends_are_cheap(situation, true);
}

}  // namespace layerscope
