#pragma once

#include <optional>

#include "analyze/findings/layers/survey.hpp"
#include "model/finding.hpp"

// One function for each finding. docs/findings.md gives their thresholds and prices.
namespace layerscope {

// conversions.cpp
std::optional<Finding> find_reformat_overhead(Survey& survey);
std::optional<Finding> find_input_conversion(Survey& survey);
std::optional<Finding> find_converting_reformats(Survey& survey);
std::optional<Finding> find_dla_crossings(Survey& survey);

// quantization.cpp
std::optional<Finding> find_unfused_qdq(Survey& survey);
std::optional<Finding> find_int8_float_output(Survey& survey);
std::optional<Finding> find_unfused_residual_adds(Survey& survey);

// costly_qdq.cpp
std::optional<Finding> find_costly_qdq(Survey& survey);

// arithmetic.cpp
std::optional<Finding> find_unaligned_channels(Survey& survey);
std::optional<Finding> find_patch_convolution(Survey& survey);
std::optional<Finding> find_tensor_core_misses(Survey& survey);
std::optional<Finding> find_precision_fallback(Survey& survey);
std::optional<Finding> find_fp32_engine(Survey& survey);

// attention.cpp
std::optional<Finding> find_unfused_attention(Survey& survey);

// norms.cpp
std::optional<Finding> find_split_norms(Survey& survey);

// fusion.cpp
std::optional<Finding> find_unfused_qkv(Survey& survey);
std::optional<Finding> find_unfused_activations(Survey& survey);
std::optional<Finding> find_shape_work(Survey& survey);
std::optional<Finding> find_tiny_layers(Survey& survey);

// concentration.cpp
std::optional<Finding> find_weight_bound(Survey& survey);
std::optional<Finding> find_generated_kernels(Survey& survey);
std::optional<Finding> find_hotspots(Survey& survey);
std::optional<Finding> find_several_engines(Survey& survey);

}  // namespace layerscope
