// The trials that change only the model. Whether it has a place for one is for the rewrite to say.
#include "base/format.hpp"
#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

std::optional<Proposal> propose_fold_constants(const TuningState& state) {
  // TensorRT folds constants itself, but shape arithmetic can hide a pattern from its fusions.
  return Proposal(state, "Fold constants and fixed shapes").rewriting({"fold-constants"});
}

std::optional<Proposal> propose_join_layer_norms(const TuningState& state) {
  return Proposal(state, "Join each layer norm that was exported in pieces into one node")
      .rewriting({"join-layer-norms"})
      .priced_by({"layer-norm-in-pieces"})
      .inapplicable_if(state.release.lacks(tensorrt::Feature::kNormalizationLayer),
                       "This TensorRT has no layer for it");
}

std::optional<Proposal> propose_pad_channels(const TuningState& state) {
  const int multiple = state.is_quantized_to("fp4")                                               ? 32
                       : state.computes_in(BuildPrecision::kInt8) || state.is_quantized_to("fp8") ? 16
                                                                                                  : 8;
  Proposal proposal(
      state, formatted("Pad the channels between convolutions with zeros to multiples of {}", multiple));
  proposal.is_sure_only_of_reformats = true;  // TensorRT mostly pads the arithmetic itself
  return proposal.rewriting({"pad-channels", std::to_string(multiple)})
      .priced_by_its_part_of("unaligned-channels");
}

std::optional<Proposal> propose_patch_matmul(const TuningState& state) {
  return Proposal(state, "Make the patch embedding a matrix multiplication")
      .rewriting({"patch-matmul"})
      .priced_by_its_part_of("patch-convolution");
}

std::optional<Proposal> propose_quantize_residuals(const TuningState& state) {
  // Only INT8 convolutions take such an input, and our own Q/DQ nodes have seen to it.
  if (!state.is_quantized_to("int8") || state.recipe.quantization) return std::nullopt;
  return Proposal(state, "Put Q/DQ on residual inputs, so that their additions fuse into INT8 convolutions")
      .rewriting({"quantize-residuals"})
      .priced_by({"int8-float-output", "unfused-qdq"});
}

std::optional<Proposal> propose_select_early(const TuningState& state) {
  return Proposal(state, "Run the last layers only for the token that the model keeps")
      .rewriting({"select-early"});
}

std::optional<Proposal> propose_split_qkv(const TuningState& state) {
  return Proposal(state, "Give attention's query, key and value a matrix multiplication each")
      .rewriting({"split-qkv"})
      .priced_by_its_part_of("shape-work");
}

}  // namespace layerscope
