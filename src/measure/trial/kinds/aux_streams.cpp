#include "measure/trial/kinds/kinds.hpp"

#include <set>
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr int kAuxStreams = 4;

// Two products that are as many products from the inputs cannot depend on each other.
bool has_parallel_products(const SourceGraph& model) {
  std::vector<int> depths(model.nodes.size());
  std::set<int> taken;
  for (std::size_t id = 0; id < model.nodes.size(); ++id) {
    for (const int input : model.nodes[id].inputs) {
      if (const int from = model.origin_of(input); from != kAbsent)
        depths[id] = std::max(depths[id], depths[from]);
    }
    if (is_one_of(model.nodes[id].op, "Conv ConvTranspose Gemm MatMul") && !taken.insert(++depths[id]).second)
      return true;
  }
  return false;
}

}  // namespace

std::optional<Proposal> propose_aux_streams(const TuningState& state) {
  if (state.recipe.build.aux_streams || !has_parallel_products(*state.profile.model)) return std::nullopt;
  Proposal proposal(state, "Let branches run side by side on auxiliary streams");
  proposal.recipe.build.aux_streams = kAuxStreams;
  return proposal.inapplicable_if(state.release.lacks(tensorrt::Feature::kAuxStreams),
                                  "This TensorRT has no auxiliary streams");
}

}  // namespace layerscope
