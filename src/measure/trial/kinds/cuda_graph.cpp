#include "measure/trial/kinds/kinds.hpp"

#include <algorithm>

#include "model/trace_summary.hpp"

namespace layerscope {

std::optional<Proposal> propose_cuda_graph(const TuningState& state) {
  if (state.recipe.cuda_graph) return std::nullopt;
  Proposal proposal(state, "Launch each inference as a CUDA graph");
  proposal.recipe.cuda_graph = true;
  // A graph closes the gaps between kernels, which only kernels' own times leave out. Kernels that overlap
  // hide those gaps from the sum, yet each launch still gains about this much.
  constexpr double kGainOfALaunchMs = 0.001;
  const Profile& profile = state.profile;
  const std::optional<double> latency_ms = profile.latency.gpu.typical();
  if (profile.run.capturable && profile.trace && !profile.trace->timings.empty() && profile.total_ms &&
      latency_ms) {
    proposal.trial.predicted_ms =
        std::max(*latency_ms - *profile.total_ms, kGainOfALaunchMs * profile.trace->timings.front().launches);
  }
  return proposal.inapplicable_if(!profile.run.capturable,
                                  "A size depends on the data, so the engine must wait for it");
}

}  // namespace layerscope
