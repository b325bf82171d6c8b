#include "analyze/roofline/layer_work.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace layerscope {
namespace {

double product_of(const Shape& shape) {
  double product = 1;
  for (const std::int64_t size : shape) product *= static_cast<double>(std::max<std::int64_t>(size, 1));
  return product;
}

std::optional<double> total_elements(const std::vector<Tensor>& tensors) {
  double total = 0;
  for (const Tensor& tensor : tensors) {
    const std::optional<double> count = element_count(tensor);
    if (!count) return std::nullopt;
    total += *count;
  }
  return tensors.empty() ? std::nullopt : std::optional(total);
}

bool convolves(Kind kind) { return kind == Kind::kConvolution || kind == Kind::kDeconvolution; }

std::optional<double> weight_count(const Layer& layer, Kind kind) {
  const LayerDetail& detail = layer.detail;
  if (detail.weights && detail.weights->count > 0) return static_cast<double>(detail.weights->count);
  const std::optional<Channels> channels = channels_of(layer, kind);
  if (!convolves(kind) || !channels || detail.kernel.empty()) return std::nullopt;
  return channels->in * channels->out * product_of(detail.kernel);
}

// Every weight is used once for each position of the output (of the input, when deconvolving).
std::optional<double> convolution_operations(const Layer& layer, Kind kind, double out_elements) {
  const LayerDetail& detail = layer.detail;
  const std::optional<Channels> channels = channels_of(layer, kind);
  const std::optional<double> weights = weight_count(layer, kind);
  if (!channels || !weights) return std::nullopt;
  const auto pools = [](const std::string& source) { return kind_of_node(source) == Kind::kPooling; };
  const bool pooled = detail.layer_type == "ConvActPool" || std::ranges::any_of(layer.sources, pools);
  if (kind == Kind::kConvolution && !pooled) return 2 * *weights * out_elements / channels->out;

  const std::optional<double> in_elements = element_count(detail.inputs[0]);
  if (!in_elements || (pooled && detail.stride.empty())) return std::nullopt;
  const auto groups = static_cast<double>(std::max<std::int64_t>(1, detail.groups.value_or(1)));
  return 2 * *weights * *in_elements / (channels->in * groups) / (pooled ? product_of(detail.stride) : 1);
}

// A window smaller than its stride skips part of the input.
double share_of_input_read(const LayerDetail& detail) {
  double share = 1;
  for (std::size_t axis = 0; axis < std::min(detail.kernel.size(), detail.stride.size()); ++axis) {
    if (detail.kernel[axis] > 0 && detail.kernel[axis] < detail.stride[axis]) {
      share *= static_cast<double>(detail.kernel[axis]) / static_cast<double>(detail.stride[axis]);
    }
  }
  return share;
}

// The compiler lists weights among a layer's inputs.
bool holds_weights(const Tensor& tensor) {
  return contains(tensor.name, "_dconst") || contains(tensor.name, "_constant");
}

}  // namespace

std::optional<double> count_operations(const Layer& layer, Kind kind) {
  const LayerDetail& detail = layer.detail;
  const std::optional<double> out = total_elements(detail.outputs);
  if (!out || detail.inputs.empty()) return std::nullopt;
  switch (kind) {
    case Kind::kConvolution:
    case Kind::kDeconvolution:
      return convolution_operations(layer, kind, *out);
    case Kind::kMatMul: {
      const std::optional<Channels> channels = channels_of(layer, kind);
      return channels ? std::optional(2 * *out * channels->in) : std::nullopt;
    }
    case Kind::kPooling:
      return detail.kernel.empty() ? element_count(detail.inputs[0]) : *out * product_of(detail.kernel);
    case Kind::kSoftmax:
    case Kind::kNormalization:
      return 5 * *out;  // two reductions, a subtraction, an exponential or root, a division
    case Kind::kAdd:
    case Kind::kPointwise:
    case Kind::kQuantize:
    case Kind::kResize:
      return *out * static_cast<double>(std::max<std::size_t>(1, layer.sources.size()));
    case Kind::kSlice:
    case Kind::kMovement:
    case Kind::kReformat:
      return 0;
    default:
      return std::nullopt;
  }
}

std::optional<Traffic> count_bytes(const Layer& layer, Kind kind, std::string_view float_type) {
  const LayerDetail& detail = layer.detail;
  const std::optional<double> out_elements = total_elements(detail.outputs);
  if (!out_elements || !total_elements(detail.inputs)) return std::nullopt;
  const auto width = [&](std::string_view dtype) {
    return bytes_per_element(dtype == "fp32" && !float_type.empty() ? float_type : dtype);
  };
  const bool picks = kind == Kind::kSlice ||
                     (is_generated(layer) && (contains(layer.name, "Gat") || contains(layer.name, "Sli")));
  Traffic traffic;
  for (const Tensor& tensor : detail.inputs) {
    const std::optional<double> bytes = width(tensor.dtype);
    if (!bytes) return std::nullopt;
    double elements = element_count(tensor).value_or(0);
    if (picks) elements = std::min(elements, *out_elements);
    if (&tensor == detail.inputs.data() && kind == Kind::kConvolution)
      elements *= share_of_input_read(detail);
    (holds_weights(tensor) ? traffic.weights : traffic.activations) += elements * *bytes;
  }
  for (const Tensor& tensor : detail.outputs) {
    const std::optional<double> bytes = width(tensor.dtype);
    if (!bytes) return std::nullopt;
    traffic.activations += element_count(tensor).value_or(0) * *bytes;
  }
  const std::optional<double> weights = weight_count(layer, kind);
  const bool needs_weights = convolves(kind) || (kind == Kind::kMatMul && detail.inputs.size() < 2);
  if (needs_weights && !weights) return std::nullopt;
  const double input_width = width(detail.inputs[0].dtype).value_or(0);
  const auto width_of = [&](const std::optional<Weights>& stored) {
    return stored ? width(stored->dtype).value_or(input_width) : input_width;
  };
  // Layer information can give the type that the weights had before the builder narrowed them.
  traffic.weights += weights.value_or(0) * std::min(width_of(detail.weights), input_width);
  if (detail.bias) traffic.weights += static_cast<double>(detail.bias->count) * width_of(detail.bias);
  return traffic;
}

}  // namespace layerscope
