#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

#include "analyze/layers/layer_kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_patch_matmul(const Situation& situation) {
  const SourceGraph& model = *situation.profile.model;
  const auto cuts_patches = [&](const SourceNode& node) {
    const Attribute* const strides = node.attribute("strides");
    if (node.op != "Conv" || node.input(1) == kAbsent || strides == nullptr) return false;
    const std::optional<Shape>& weights = model.tensors[node.input(1)].shape;
    return weights && weights->size() == 4 &&
           is_patch_embedding(static_cast<double>((*weights)[1]), {(*weights)[2], (*weights)[3]},
                              Shape(strides->numbers.begin(), strides->numbers.end()));
  };
  if (situation.has_rewrite("patch-matmul") || std::ranges::none_of(model.nodes, cuts_patches))
    return std::nullopt;
  Proposal proposal(situation, "Make the patch embedding a matrix multiplication");
  proposal.recipe.rewrites.push_back({"patch-matmul"});
  return proposal.priced_by(situation, {"patch-convolution"});
}

}  // namespace layerscope
