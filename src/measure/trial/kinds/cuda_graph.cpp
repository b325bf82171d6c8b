#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_cuda_graph(const Situation& situation) {
  if (situation.recipe.cuda_graph) return std::nullopt;
  Proposal proposal(situation, "Launch each inference as a CUDA graph");
  proposal.recipe.cuda_graph = true;
  // A graph closes the gaps between kernels, which only kernels' own times leave out.
  const Profile& profile = situation.profile;
  const std::optional<double> latency_ms = profile.latency.gpu.typical();
  if (profile.run.method == TimingMethod::kCupti && profile.total_ms && latency_ms > profile.total_ms)
    proposal.trial.predicted_ms = *latency_ms - *profile.total_ms;
  return proposal.inapplicable_if(!profile.run.capturable,
                                  "The engine waits for a shape that depends on the data");
}

}  // namespace layerscope
