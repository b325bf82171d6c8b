#pragma once

#include <optional>
#include <string>

#include "model/evidence.hpp"
#include "read/trtexec/tensor_text.hpp"

namespace layerscope {

// The inspector prints the same fields as JSON and as one line a layer. `Record` is a view of either, with
// text(key), integer(key), shape(key), child(key) and children(key).
template <typename Record>
std::vector<Tensor> tensors_of(const Record& record, std::string_view key) {
  std::vector<Tensor> tensors;
  for (const Record& entry : record.children(key)) {
    Tensor& tensor = tensors.emplace_back();
    tensor.name = entry.text("Name");
    tensor.shape = entry.shape("Dimensions");
    const std::string_view combined = entry.text("Format/Datatype");  // TensorRT 11 has a field for each
    tensor.format = combined.empty() ? entry.text("Format") : combined;
    tensor.dtype = dtype_in(combined.empty() ? entry.text("Datatype") : combined);
  }
  return tensors;
}

template <typename Record>
std::optional<Weights> weights_of(const Record& record) {
  const auto count = record.integer("Count");
  return count && *count >= 0 ? std::optional(Weights{dtype_in(record.text("Type")), *count}) : std::nullopt;
}

template <typename Record>
Layer layer_of(const Record& record) {
  Layer layer;
  layer.name = record.text("Name");
  LayerDetail& detail = layer.detail;
  detail.layer_type = record.text("LayerType");
  detail.parameter_type = record.text("ParameterType");
  detail.tactic = record.text("TacticName");
  detail.tactic_value = record.text("TacticValue");
  detail.origin = record.text("Origin");
  detail.metadata = record.text("Metadata");
  detail.stream = record.integer("StreamId");
  detail.inputs = tensors_of(record, "Inputs");
  for (Tensor& constant : tensors_of(record, "Constants")) detail.inputs.push_back(std::move(constant));
  detail.outputs = tensors_of(record, "Outputs");
  // A convolution fused with a pooling layer prefixes each one's fields.
  const std::string own = record.text("ConvParameterType").empty() ? "" : "Conv";
  detail.activation = record.text(own + "Activation");
  detail.weights = weights_of(record.child(own + "Weights"));
  detail.bias = weights_of(record.child(own + "Bias"));
  detail.kernel = record.shape(own + "Kernel").value_or(record.shape("WindowSize").value_or(Shape{}));
  detail.stride = record.shape(own + "Stride").value_or(Shape{});
  detail.dilation = record.shape(own + "Dilation").value_or(Shape{});
  detail.groups = record.integer(own + "Groups");
  detail.out_maps = record.integer(own + "OutMaps");
  detail.has_residual = record.integer("HasResidual").value_or(0) != 0;
  detail.sparse_weights = record.integer(own + "HasSparseWeights").value_or(0) != 0;
  return layer;
}

// Notes whether the list has names only, and where each optimisation profile starts.
void finish_layer_list(LayerTable& table);

}  // namespace layerscope
