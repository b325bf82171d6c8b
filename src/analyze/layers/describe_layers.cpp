#include "analyze/layers/passes.hpp"

#include <utility>

#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

std::string type_of(const Layer& layer, const DecodedName& name) {
  const LayerDetail& detail = layer.detail;
  if (detail.origin == "QDQ" && layer.role != Role::kReformat) return "Quantize";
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
    if (layer.sources.empty()) layer.sources = std::move(name.sources);
  }
}

}  // namespace layerscope
