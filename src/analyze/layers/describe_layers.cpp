#include "analyze/layers/passes.hpp"

#include <utility>

#include "base/lists.hpp"
#include "tensorrt/compiled_kernels.hpp"
#include "tensorrt/kernel_names.hpp"
#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

std::string type_of(const Layer& layer, const DecodedName& name) {
  const LayerDetail& detail = layer.detail;
  if (detail.origin == "QDQ" && layer.role != Role::kReformat) return "Quantize";
  if (const Operation computed = operation_of_generated(layer.name);
      computed != Operation::kUnknown && name.compiled)
    return std::string(name_of(computed));
  if (const std::string_view known = name_of(operation_of_type(detail.layer_type)); !known.empty())
    return std::string(known);
  if (!detail.layer_type.empty()) return detail.layer_type;
  if (layer.role == Role::kReformat) return "Reformat";
  if (layer.role == Role::kSync) return "Sync";
  if (name.dla_list) return "DLA";
  if (name.foreign) return "ForeignNode";
  return is_pointwise_fusion(layer.name) ? "PointWise" : "";
}

// The type of the data that a layer works on. Its tactic, where known, later tells the arithmetic's.
std::string precision_of(const Layer& layer) {
  const LayerDetail& detail = layer.detail;
  const bool converts =
      layer.role == Role::kReformat || detail.layer_type == "Reformat" || detail.inputs.empty();
  const std::vector<Tensor>& tensors = converts ? detail.outputs : detail.inputs;
  for (const Tensor& tensor : tensors) {
    if (!tensor.dtype.empty() && tensor.dtype != "int32" && tensor.dtype != "int64" && tensor.dtype != "bool")
      return tensor.dtype;
  }
  return tensors.empty() ? "" : tensors.front().dtype;
}

Role role_of(const LayerDetail& detail, const DecodedName& name) {
  if (detail.layer_type == "signal" || detail.layer_type == "wait") return Role::kSync;
  if (detail.layer_type == "shape_call") return Role::kOther;
  if (detail.layer_type == "Reformat" && detail.origin == "REFORMAT" && name.sources.empty())
    return Role::kReformat;
  return name.role;
}

void describe_step(Layer& step) {
  const KernelInfo kernel = describe_kernel(step.name);
  const bool copies = std::ranges::all_of(step.kernels, &LayerKernel::is_copy);
  step.type = copies ? "Copy" : kernel.operation;
  step.precision = kernel.precision;
  for (RangePiece piece : split_compiled_range(step.detail.range)) {
    consume_range_suffix(piece.text);
    if (!is_among(step.sources, piece.text)) step.sources.emplace_back(piece.text);
  }
  if (!step.sources.empty()) step.placed_by = PlacedBy::kRange;
}

}  // namespace

void describe_layers(std::vector<Layer>& layers) {
  for (Layer& layer : layers) {
    if (!layer.reported_ms) layer.reported_ms = layer.mean_ms;
    if (!layer.decode_name) continue;
    DecodedName name = decode_layer_name(layer.name);
    layer.role = role_of(layer.detail, name);
    if (name.dla_list || layer.detail.layer_type == "DLA") layer.device = Device::kDla;
    if (layer.type.empty()) layer.type = type_of(layer, name);
    if (layer.precision.empty()) layer.precision = precision_of(layer);
    layer.neighbour = std::move(name.neighbour);
    if (layer.role == Role::kCompute) layer.sources = metadata_sources(layer.detail.metadata);
    layer.opaque = name.has_range && layer.sources.empty();
    if (!layer.sources.empty()) layer.placed_by = PlacedBy::kMetadata;
    if (layer.sources.empty() && !name.sources.empty()) layer.placed_by = PlacedBy::kName;
    if (layer.sources.empty()) layer.sources = std::move(name.sources);
    for (Layer& step : layer.steps) describe_step(step);
    if (layer.steps.size() > 1) layer.type = name_of(Operation::kForeignNode);
  }
}

}  // namespace layerscope
