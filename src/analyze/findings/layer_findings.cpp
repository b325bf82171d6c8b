#include "analyze/findings/families.hpp"

#include <array>

#include "analyze/findings/layers/rules.hpp"
#include "analyze/layers/open_regions.hpp"
#include "base/lists.hpp"

namespace layerscope {
namespace {

struct LayerRule {
  std::optional<Finding> (*find)(Survey&);
  bool needs_times = true;
};

// A rule can price only the layers that those above it left, so causes come before their symptoms.
constexpr auto kLayerRules = std::to_array<LayerRule>({
    {find_dla_crossings},
    {find_unfused_attention, false},
    {find_costly_qdq},
    {find_unfused_qdq, false},
    {find_int8_float_output, false},
    {find_unfused_residual_adds},
    {find_split_norms, false},
    {find_precision_fallback, false},
    {find_unaligned_channels, false},
    {find_reformat_overhead, false},
    {find_input_conversion, false},
    {find_converting_reformats, false},
    {find_shape_work},
    {find_patch_convolution},
    {find_tensor_core_misses, false},
    {find_fp32_engine, false},
    {find_weight_bound},
    {find_unfused_qkv, false},
    {find_unfused_activations},
    {find_tiny_layers},
    {find_generated_kernels},
    {find_hotspots},
    {find_several_engines},
});

}  // namespace

void find_layer_problems(const Assessment& profile, std::vector<Finding>& findings) {
  if (profile.before_fusion) return;
  const std::optional<OpenedProfile> opened = open_regions(profile);
  std::vector<bool> priced(profile.layers.size());
  for (const Finding& finding : findings) {
    for (const int id : finding.layers) priced[id] = priced[id] || finding.at_stake_ms;
  }
  Survey survey(opened ? opened->profile : profile);
  survey.has_launch_finding = std::ranges::count(findings, "enqueue-bound", &Finding::id) > 0;
  const auto layer_of = [&](int row) { return opened ? opened->layer_ids[row] : row; };
  // A wait before a region is no reason to pass over all that is in it.
  for (int row = 0; row < survey.size(); ++row) {
    if (priced[layer_of(row)] && !survey.layer(row).is_step) survey.mark_priced(row);
  }
  for (const LayerRule& rule : kLayerRules) {
    std::optional<Finding> finding =
        rule.needs_times && !survey.is_timed() ? std::nullopt : rule.find(survey);
    if (!finding) continue;
    if (opened) {
      finding->counted = finding->rows();
      for (RowId& row : finding->counted) {
        const int layer = layer_of(row.layer);
        const auto first = std::ranges::lower_bound(opened->layer_ids, layer) - opened->layer_ids.begin();
        row = {layer, profile.layers[layer].steps.empty() ? -1 : row.layer - static_cast<int>(first)};
      }
      for (int& id : finding->layers) id = layer_of(id);
      sort_unique(finding->layers);
    }
    findings.push_back(std::move(*finding));
  }
}

}  // namespace layerscope
