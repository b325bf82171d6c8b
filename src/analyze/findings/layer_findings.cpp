#include "analyze/findings/families.hpp"

#include <array>

#include "analyze/findings/layers/rules.hpp"

namespace layerscope {

void find_layer_problems(const Assessment& profile, std::vector<Finding>& findings) {
  // A rule can price only the layers that those above it left, so causes come before their symptoms.
  constexpr std::array kRules{
      find_dla_crossings,      find_unfused_qdq,        find_int8_float_output,    find_unfused_attention,
      find_reformat_overhead,  find_input_conversion,   find_converting_reformats, find_shape_work,
      find_precision_fallback, find_unaligned_channels, find_tensor_core_misses,   find_fp32_engine,
      find_weight_bound,       find_unfused_qkv,        find_unfused_activations,  find_tiny_layers,
      find_generated_kernels,  find_hotspots,           find_several_engines,
  };
  Survey survey(profile, findings);
  for (const auto rule : kRules) {
    if (std::optional<Finding> finding = rule(survey)) findings.push_back(std::move(*finding));
  }
}

}  // namespace layerscope
