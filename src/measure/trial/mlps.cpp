#include "measure/trial/mlps.hpp"

#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

// Pointwise nodes and reshapes, which TensorRT fuses with a multiplication beside them.
bool passes_on(const SourceNode& node) {
  const onnx::Pattern pattern = onnx::operator_of(node).pattern;
  return pattern == onnx::Pattern::kPointwise || pattern == onnx::Pattern::kView;
}

// For each node, the matrix multiplication whose result it reads through pointwise nodes and reshapes alone,
// if there is one.
std::vector<int> multiplications_before(const SourceGraph& model) {
  constexpr int kSeveral = -2;
  std::vector<int> before(model.nodes.size(), kAbsent);
  const auto source_of = [&](int producer) {
    if (producer == kAbsent) return kSeveral;
    if (onnx::operator_of(model.nodes[producer]).pattern == onnx::Pattern::kMatMul) return producer;
    return passes_on(model.nodes[producer]) ? before[producer] : kSeveral;
  };
  for (std::size_t id = 0; id < model.nodes.size(); ++id) {
    const bool is_reshape = onnx::operator_of(model.nodes[id]).pattern == onnx::Pattern::kView;
    for (const int tensor : model.nodes[id].inputs) {
      if (tensor == kAbsent || model.tensors[tensor].stored) continue;
      if (is_reshape && tensor != model.nodes[id].input(0)) continue;
      const int source = source_of(model.tensors[tensor].producer);
      if (source != kAbsent) before[id] = before[id] == kAbsent || before[id] == source ? source : kSeveral;
    }
  }
  return before;
}

// The Tanh of the approximate form reads a scaled polynomial, where a pooler's reads the layer's own result.
bool marks_a_gelu(const SourceNode& node, const SourceGraph& model) {
  if (node.op != "Tanh") return node.op == "Gelu" || node.op == "Erf";
  const int producer = model.origin_of(node.input(0));
  return producer != kAbsent && model.nodes[producer].op == "Mul";
}

// For each node, whether its result reaches a chosen one through pointwise nodes and reshapes alone.
std::vector<bool> feeds_chosen(const SourceGraph& model,
                               const std::unordered_map<std::string, NodeChoice*>& chosen) {
  std::vector<bool> feeds(model.nodes.size());
  for (std::size_t id = model.nodes.size(); id-- > 0;) {
    const SourceNode& node = model.nodes[id];
    if (!chosen.contains(node.name) && !(passes_on(node) && feeds[id])) continue;
    for (const int tensor : node.inputs) {
      if (tensor != kAbsent && model.tensors[tensor].producer != kAbsent)
        feeds[model.tensors[tensor].producer] = true;
    }
  }
  return feeds;
}

}  // namespace

void pool_gains_of_mlps(Quantization& quantization, const SourceGraph& model) {
  std::unordered_map<std::string, NodeChoice*> chosen = quantization.quantized_by_name();
  const std::vector<int> before = multiplications_before(model);
  for (std::size_t id = 0; id < model.nodes.size(); ++id) {
    if (before[id] < 0 || !chosen.contains(model.nodes[id].name) ||
        !chosen.contains(model.nodes[before[id]].name))
      continue;
    NodeChoice &first = *chosen[model.nodes[before[id]].name], &second = *chosen[model.nodes[id].name];
    if (first.gain_ms.value_or(0) < 0)
      first.gain_ms = second.gain_ms = (*first.gain_ms + second.gain_ms.value_or(0)) / 2;
  }
}

void spare_before_wide_gelus(Quantization& quantization, const SourceGraph& model) {
  if (quantization.type != "int8" || quantization.rest != "fp16") return;
  const std::vector<int> before = multiplications_before(model);
  const std::unordered_map<std::string, NodeChoice*> chosen = quantization.quantized_by_name();
  const std::vector<bool> is_read_narrow = feeds_chosen(model, chosen);
  bool has_spared = false;
  for (std::size_t id = 0; id < model.nodes.size(); ++id) {
    if (!marks_a_gelu(model.nodes[id], model) || is_read_narrow[id] || before[id] < 0) continue;
    const auto first = chosen.find(model.nodes[before[id]].name);
    if (first == chosen.end()) continue;
    quantization.spare(first->second->group, NodeChoice::Spared::kUnsuited,
                       "its GELU is read in FP16, and TensorRT would then let its sums overflow");
    has_spared = true;
  }
  // What was taken back may itself have been the reader of a GELU.
  if (has_spared) spare_before_wide_gelus(quantization, model);
}

}  // namespace layerscope
