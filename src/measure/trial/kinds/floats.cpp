// The trials that choose among FP16, BF16 and FP32.
#include "analyze/roofline/gpu_table.hpp"
#include "base/format.hpp"
#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_fp16(const TuningState& state) {
  using enum BuildPrecision;
  const bool was_wrong = state.request.run.build.precision == kFp16 && state.faulty_trial() == 0;
  if (state.computes_in(kFp16) || state.computes_in(kBf16) || was_wrong) return std::nullopt;
  Proposal proposal(state,
                    state.types_from_model ? "Cast the model's nodes to FP16" : "Let the builder use FP16");
  proposal.recipe.build.precision = state.is_fp32() ? kFp16 : kBest;
  if (state.finding("fp32-engine") == nullptr || !state.profile.total_ms)
    return proposal.priced_by({"precision-fallback"});
  // That finding's own price leaves out the layers that other findings hold, and FP16 changes those too.
  proposal.trial.finding = "fp32-engine";
  proposal.trial.predicted_ms = *state.profile.total_ms / 2;
  return proposal;
}

std::optional<Proposal> propose_keep_fp32(const TuningState& state) {
  const std::optional<int> faulty = state.faulty_trial();
  if (!faulty || state.tuning.trials[*faulty].accuracy.value().is_undecided()) return std::nullopt;
  Proposal proposal(state, formatted("As trial {}, with the nodes at fault in FP32", *faulty));
  proposal.repairs = faulty;
  proposal.recipe.build.precision =
      value_named<BuildPrecision>(state.tuning.trials[*faulty].accuracy.value().precision);
  return proposal;
}

std::optional<Proposal> propose_fp32(const TuningState& state) {
  if (state.tuning.best || state.is_fp32()) return std::nullopt;
  Proposal proposal(state, "Go back to FP32");
  proposal.recipe.build.precision.reset();
  return proposal;
}

std::optional<Proposal> propose_bf16(const TuningState& state) {
  // It is no faster than FP16 and has fewer digits, so it is only for what FP16's range cannot hold.
  if (!state.faulty_trial() || state.computes_in(BuildPrecision::kBf16) ||
      state.computes_in(BuildPrecision::kInt8) || state.is_quantized_to("fp8 fp4"))
    return std::nullopt;
  Proposal proposal(state, "Use BF16, which has FP32's range");
  proposal.recipe.build.precision = BuildPrecision::kBf16;
  proposal.recipe.keep_fp32.clear();
  const std::string& capability = state.profile.run.gpu.compute_capability;
  return proposal.inapplicable_if(state.release.lacks(tensorrt::Feature::kBf16), "This TensorRT has no BF16")
      .inapplicable_if(lacks_arithmetic(capability, "bf16"), "This GPU has no BF16");
}

}  // namespace layerscope
