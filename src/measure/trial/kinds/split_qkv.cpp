#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

namespace layerscope {

std::optional<Proposal> propose_split_qkv(const Situation& situation) {
  // From (batch, token, part, head, channel) to (part, batch, head, token, channel).
  const auto puts_parts_first = [](const SourceNode& node) {
    const Attribute* const order = node.attribute("perm");
    return node.op == "Transpose" && order != nullptr && order->numbers == std::vector<double>{2, 0, 3, 1, 4};
  };
  if (situation.has_rewrite("split-qkv") ||
      std::ranges::none_of(situation.profile.model->nodes, puts_parts_first))
    return std::nullopt;
  Proposal proposal(situation, "Give attention's query, key and value a matrix multiplication each");
  proposal.recipe.rewrites.push_back({"split-qkv"});
  return proposal.priced_by(situation, {"shape-work"});
}

}  // namespace layerscope
