#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace layerscope {
namespace {

// Whether the node takes the first or last position of what a transformer's block may end in.
bool keeps_one_token(const SourceGraph& model, const SourceNode& node) {
  const auto input_is = [&](std::size_t index, double value) {
    return node.input(index) != kAbsent && model.tensors[node.input(index)].values == std::vector{value};
  };
  const bool takes_an_end = node.op == "Gather" ? input_is(1, 0) || input_is(1, -1)
                                                : node.op == "Slice" && (input_is(1, -1) || input_is(2, 1));
  const int from = takes_an_end ? model.origin_of(node.input(0)) : kAbsent;
  return from != kAbsent &&
         is_one_of(model.nodes[from].op, "Add Cast DequantizeLinear LayerNormalization MatMul Mul");
}

}  // namespace

std::optional<Proposal> propose_select_early(const Situation& situation) {
  const SourceGraph& model = *situation.profile.model;
  if (situation.has_rewrite("select-early") || !situation.has_node("MatMul") ||
      std::ranges::none_of(model.nodes, [&](const SourceNode& node) { return keeps_one_token(model, node); }))
    return std::nullopt;
  Proposal proposal(situation, "Run the last layers only for the token that the model keeps");
  proposal.recipe.rewrites.push_back({"select-early"});
  return proposal;
}

}  // namespace layerscope
