#include "measure/trial/kinds/kinds.hpp"

#include "analyze/layers/layer_kinds.hpp"

namespace layerscope {
namespace {

bool is_mostly_compiled(const Profile& profile) {
  constexpr double kMostly = 0.9;
  double ms = 0;
  for (const Layer& layer : profile.layers) {
    if (kind_of(layer) == Kind::kRegion && layer.device == Device::kGpu) ms += layer.mean_ms.value_or(0);
  }
  return profile.share_of(ms) > kMostly;
}

}  // namespace

std::optional<Proposal> propose_int8(const TuningState& state) {
  if (!state.request.precisions.empty() || state.computes_in(BuildPrecision::kInt8) ||
      state.computes_in(BuildPrecision::kBf16) || state.is_quantized_to("fp8 int4 fp4") ||
      !state.has_node("Conv ConvTranspose Gemm MatMul"))
    return std::nullopt;
  Proposal proposal(state, "Let the builder use INT8, calibrated on the inputs");
  proposal.recipe.build.precision = state.is_fp32() ? BuildPrecision::kInt8 : BuildPrecision::kBest;
  return proposal
      .inapplicable_if(state.types_from_model,
                       "A strongly typed build has no calibrator. --precisions int8 writes Q/DQ nodes")
      .inapplicable_if(is_mostly_compiled(state.profile),
                       "A ForeignNode takes INT8 only from Q/DQ nodes, which --precisions int8 writes")
      .inapplicable_if(state.request.run.input_files.empty(),
                       "It needs real inputs to calibrate and check on: give --inputs");
}

}  // namespace layerscope
