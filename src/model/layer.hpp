#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/statistics.hpp"
#include "model/counters.hpp"
#include "model/tensor.hpp"
#include "model/work.hpp"

namespace layerscope {

// Ordered from the surest to the least sure, so the basis of a sum is the maximum of its parts'.
enum class Basis : std::uint8_t { kMeasured, kDerived, kEstimated };
enum class Role : std::uint8_t { kCompute, kReformat, kSync, kOther };
enum class Device : std::uint8_t { kGpu, kDla, kCpu };

// What ties a compiled kernel to its source nodes, from the surest to a guess.
enum class PlacedBy : std::uint8_t { kNothing, kMetadata, kRange, kName, kAlignment, kNeighbour };

template <>
inline constexpr std::array kNamesOf<PlacedBy>{"", "metadata", "range", "name", "alignment", "neighbour"};
template <>
inline constexpr std::array kNamesOf<Basis>{"measured", "derived", "estimated"};
template <>
inline constexpr std::array kNamesOf<Role>{"compute", "reformat", "sync", "other"};
template <>
inline constexpr std::array kNamesOf<Device>{"gpu", "dla", "cpu"};

// How sure it is that a kernel's time is its nodes'.
constexpr Basis basis_of(PlacedBy evidence) {
  if (evidence == PlacedBy::kNeighbour) return Basis::kEstimated;
  return evidence == PlacedBy::kAlignment ? Basis::kDerived : Basis::kMeasured;
}

struct Weights {
  std::string dtype;
  std::int64_t count = 0;
};

// What layer information, a verbose log or the source model tells about a layer.
struct LayerDetail {
  std::string layer_type;      // TensorRT's own: "CaskConvolution", "kgen"
  std::string parameter_type;  // "Convolution"
  std::string tactic;          // the kernel's name
  std::string tactic_value;
  std::string origin;     // of a reformat: "REFORMAT", "QDQ"
  std::string metadata;   // "[ONNX Layer: a][ONNX Layer: b]"
  std::string range;      // of a step: the text of the compiler's range around it
  std::string listed_as;  // of a step: its row's name, where TensorRT lists the compiler's kernels
  std::string activation;
  std::vector<Tensor> inputs, outputs;
  std::optional<Weights> weights, bias;
  Shape kernel, stride, dilation;  // `kernel` is also a pooling window
  std::optional<std::int64_t> groups, out_maps, stream;
  bool has_residual = false;
  bool sparse_weights = false;
  bool from_model = false;  // the tensors are the source model's, so their types need not be the engine's
};

// Gives the bytes of its weights and bias, where the layer information has them.
inline std::optional<double> stored_bytes_of(const LayerDetail& detail) {
  std::optional<double> sum;
  for (const std::optional<Weights>* const stored : {&detail.weights, &detail.bias}) {
    if (!*stored || (*stored)->count <= 0) continue;
    if (const auto each = bytes_per_element((*stored)->dtype))
      sum = sum.value_or(0) + (*each * static_cast<double>((*stored)->count));
  }
  return sum;
}

// A kernel or copy that a layer launched, per inference.
struct LayerKernel {
  std::string name;
  double calls = 0;
  double mean_ms = 0;
  bool is_copy = false;
};

// This names a layer to which its file gives no name.
inline constexpr const char* kUnnamedLayer = "(unnamed)";

struct Layer {
  int engine = 0;
  std::string name;                   // exactly as in the input
  std::string title;                  // what it computes and where: "GELU in blocks.0.mlp"
  std::string title_without_place;    // "GELU", if the title has both parts
  std::optional<double> mean_ms;      // per inference, after any correction
  std::optional<double> reported_ms;  // as the input had it
  Spread spread;                      // of the reported time
  std::optional<double> ran_in;       // the share of the inferences in which it had work
  Basis basis = Basis::kMeasured;
  Role role = Role::kCompute;
  Device device = Device::kGpu;
  // False for rows that are not named by TensorRT (a kernel, a framework's operator, work outside all
  // layers). Whoever makes such a row sets its sources and role, and its name is not taken apart.
  bool decode_name = true;

  std::vector<std::string> sources;  // the user's own nodes inside
  // Each source's share of the time, adding up to 1. Empty until a model or a trace tells.
  std::vector<double> source_shares;
  Basis source_basis = Basis::kEstimated;
  // Sources that another kernel multiplies for, and that this one only lays data out for. Sorted.
  std::vector<std::string> borrowed;
  std::string neighbour;  // of a reformat: the layer that it serves
  bool opaque = false;    // a {ForeignNode[a...b]} whose `sources` are only its two ends

  std::string type;       // "Convolution", "Reformat"
  std::string precision;  // "fp16"
  LayerDetail detail;
  std::vector<LayerKernel> kernels;
  std::optional<Work> work;
  std::optional<Counters> counters;

  // A compiled region in a trace has these: its kernels in launch order, which add up to it.
  std::vector<Layer> steps;
  bool is_step = false;
  bool compiled = false;  // a kernel of a compiled region: a step, or from TensorRT 10 a row of its own
  PlacedBy placed_by = PlacedBy::kNothing;
};

// The source that has most of its time, or else its first. It must have one.
inline const std::string& main_source(const Layer& layer) {
  return layer.sources[static_cast<std::size_t>(std::ranges::max_element(layer.source_shares) -
                                                layer.source_shares.begin())];
}

// The compiler's names mean nothing to the model's author, and recur in every block.
inline const std::string& label_of(const Layer& layer) {
  return layer.compiled || !layer.steps.empty() ? layer.title : layer.name;
}

inline bool is_borrowed(const Layer& layer, const std::string& source) {
  return std::ranges::binary_search(layer.borrowed, source);
}

// All that it does is to copy or transpose for another kernel's product.
inline bool only_serves(const Layer& layer) {
  return !layer.borrowed.empty() && std::ranges::all_of(layer.sources, [&](const std::string& source) {
    return is_borrowed(layer, source);
  });
}

// Whether its steps tell more of its nodes than it does itself.
inline bool has_placed_steps(const Layer& layer) {
  return std::ranges::any_of(layer.steps, [](const Layer& step) { return !step.sources.empty(); });
}

// Whether the layer information has rows for its steps, as it does from TensorRT 10.
inline bool has_listed_steps(const Layer& layer) {
  return std::ranges::any_of(layer.steps, [](const Layer& step) { return !step.detail.listed_as.empty(); });
}

// A region whose time was measured only as a whole, and is shared among its nodes by an estimate.
inline bool is_divided_blind(const Layer& layer) {
  return layer.name.starts_with('{') && layer.mean_ms && !layer.opaque && layer.sources.size() > 1 &&
         !has_placed_steps(layer);
}

// Visits a layer's steps, or the layer itself if it has none.
template <typename AnyLayer, typename Visit>
void for_each_step(AnyLayer& layer, Visit visit) {
  if (layer.steps.empty()) return visit(layer);
  for (AnyLayer& step : layer.steps) visit(step);
}

}  // namespace layerscope
