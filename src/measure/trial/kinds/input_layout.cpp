#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>
#include "base/lists.hpp"

namespace layerscope {

std::optional<Proposal> propose_input_layout(const TuningState& state) {
  const SourceGraph& model = *state.profile.model;
  const auto is_image = [&](int id) {
    const SourceTensor& tensor = model.tensors[id];
    return tensor.shape && tensor.shape->size() == 4 && (tensor.dtype == "fp32" || tensor.dtype == "fp16");
  };
  // Only a convolution is faster with its channels last.
  const auto feeds_convolution = [&](const SourceNode& node) {
    return node.op == "Conv" && is_among(model.inputs, node.input(0));
  };
  if (!state.computes_in(BuildPrecision::kFp16) || !state.recipe.build.input_formats.empty() ||
      !std::ranges::all_of(model.inputs, is_image) ||
      (std::ranges::none_of(model.nodes, feeds_convolution) && state.finding("input-conversion") == nullptr))
    return std::nullopt;
  Proposal proposal(state, "Take the inputs in FP16, with their channels last and padded to 8 (hwc8)");
  proposal.trial.changes_feeding = true;
  proposal.recipe.build.input_formats = {"fp16:hwc8"};
  if (state.types_from_model && !state.has_rewrite("fp16-io") &&
      model.tensors[model.inputs.at(0)].dtype == "fp32")
    proposal.recipe.rewrites.push_back({"fp16-io"});
  return proposal.priced_by({"input-conversion"}).unless_ends_are_cheap(state, false);
}

}  // namespace layerscope
