#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_workspace(const TuningState& state) {
  constexpr int kLargerWorkspaceMib = 4096;
  const bool is_old = state.release.lacks(tensorrt::Feature::kMemoryPools);
  const std::optional<int> limit = state.recipe.build.workspace_mib;
  if (is_old ? limit >= kLargerWorkspaceMib : !limit) return std::nullopt;
  Proposal proposal(state, is_old ? "Raise the workspace to 4 GiB" : "Lift the limit on the workspace");
  proposal.recipe.build.workspace_mib = is_old ? std::optional(kLargerWorkspaceMib) : std::nullopt;
  return proposal;
}

}  // namespace layerscope
