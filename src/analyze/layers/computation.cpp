#include "analyze/layers/computation.hpp"

#include <algorithm>
#include <array>

#include "analyze/layers/layer_kinds.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"
#include "tensorrt/compiled_kernels.hpp"

namespace layerscope {
namespace {

// A node of the ONNX model that this row computes.
struct OwnNode {
  std::size_t place = 0;  // among the row's sources
  std::string_view op{};  // in the model; with none, the word in its name
  Operation operation = Operation::kUnknown;
  double share = 0;
  const SourceNode* source = nullptr;
  std::string_view norm{};  // that it is a piece of
};
using OwnNodes = std::vector<OwnNode>;

// Operators as people write them, by the start of their names.
constexpr auto kUsualSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"layernorm", "LayerNorm"},
    {"rmsnorm", "RMSNorm"},
    {"groupnorm", "GroupNorm"},
    {"instancenorm", "InstanceNorm"},
    {"batchnorm", "BatchNorm"},
    {"quantize", "Quantize"},
    {"dequantize", "Dequantize"},
    {"gelu", "GELU"},
    {"silu", "SiLU"},
    {"swish", "SiLU"},
    {"relu", "ReLU"},
    {"leakyrelu", "LeakyReLU"},
    {"prelu", "PReLU"},
    {"prob", "Softmax"},  // Caffe's habit, and then Darknet's
    {"route", "Concat"},
    {"shortcut", "Add"},
});

std::string usual_spelling(std::string_view op) {
  for (const auto& [start, usual] : kUsualSpellings) {
    if (starts_with_nocase(op, start)) return std::string(usual);
  }
  return as_sentence(op);
}

const OwnNode* node_with(const OwnNodes& nodes, std::string_view op) {
  const auto found =
      std::ranges::find_if(nodes, [&](const OwnNode& node) { return equals_nocase(node.op, op); });
  return found == nodes.end() ? nullptr : &*found;
}

// Whether the gate's result multiplies its own input, and not another tensor.
bool gates_itself(const OwnNodes& nodes, const OwnNode& gate) {
  return std::ranges::any_of(nodes, [&](const OwnNode& node) {
    if (!equals_nocase(node.op, "Mul")) return false;
    return gate.source == nullptr || node.source == nullptr ||
           (is_among(node.source->inputs, gate.source->input(0)) &&
            is_among(node.source->inputs, gate.source->output(0)));
  });
}

// Exporters spell most activations out in several operators.
Computation activation_in(const OwnNodes& nodes) {
  const auto named = [](std::string words, const OwnNode& node) {
    return Computation{std::move(words), {node.place}, true};
  };
  if (const OwnNode* const erf = node_with(nodes, "Erf")) return named("GELU", *erf);
  if (const OwnNode* const tanh = node_with(nodes, "Tanh");
      tanh != nullptr && node_with(nodes, "Mul") != nullptr) {
    constexpr std::ptrdiff_t kProductsInGelu = 3;
    if (node_with(nodes, "Softplus") != nullptr) return named("Mish", *tanh);
    const auto products = std::ranges::count_if(nodes, [](const OwnNode& node) { return node.op == "Mul"; });
    if (products >= kProductsInGelu && node_with(nodes, "Add") != nullptr &&
        node_with(nodes, "Sigmoid") == nullptr)
      return named("GELU", *tanh);
  }
  for (const auto& [op, gated] : {std::pair("Sigmoid", "SiLU"), std::pair("HardSigmoid", "HardSwish")}) {
    if (const OwnNode* const gate = node_with(nodes, op); gate != nullptr && gates_itself(nodes, *gate))
      return named(gated, *gate);
  }
  const auto found = std::ranges::find(nodes, Operation::kActivation, &OwnNode::operation);
  return found == nodes.end() ? Computation{} : named(usual_spelling(found->op), *found);
}

template <typename Test>
std::vector<std::size_t> places_of(const OwnNodes& nodes, Test test) {
  std::vector<std::size_t> places;
  for (const OwnNode& node : nodes) {
    if (test(node)) places.push_back(node.place);
  }
  return places;
}

Computation product_in(const OwnNodes& nodes, Kind kind) {
  const auto multiplies = [](const OwnNode& node) { return multiplies_matrices(kind_of(node.operation)); };
  Computation product{.nodes = places_of(nodes, multiplies)};
  // TensorRT may run either as the other, and the user wrote one of them.
  const auto own = std::ranges::find_if(nodes, multiplies);
  const Kind written = kind != Kind::kAttention && own != nodes.end() && own->source != nullptr
                           ? kind_of(own->operation)
                           : kind;
  product.words = written == Kind::kAttention       ? "Attention"
                  : written == Kind::kConvolution   ? "Convolution"
                  : written == Kind::kDeconvolution ? "Deconvolution"
                                                    : "MatMul";
  // A ReLU fuses everywhere and costs nothing.
  if (const Computation activation = activation_in(nodes);
      !activation.words.empty() && activation.words != "ReLU")
    product.words += " + " + activation.words;
  return product;
}

// The costliest few, less the reshapes and casts around them.
Computation operators_in(OwnNodes nodes) {
  constexpr std::size_t kMostNamed = 3;
  const auto rank = [](const OwnNode& node) {
    const Kind kind = kind_of(node.operation);
    if (kind < Kind::kSlice) return 0;
    const bool is_view = is_one_of(to_lower(node.op), "reshape flatten squeeze unsqueeze identity view");
    return kind == Kind::kNothing ? 3 : is_view ? 2 : 1;
  };
  std::ranges::stable_sort(nodes, {},
                           [&](const OwnNode& node) { return std::pair(rank(node), -node.share); });
  std::vector<std::string> words;
  for (const OwnNode& node : nodes) {
    std::string word = usual_spelling(node.op);
    if (rank(node) == rank(nodes.front()) && words.size() < kMostNamed && !is_among(words, word))
      words.push_back(std::move(word));
  }
  return {join(words, " + "), {nodes.front().place}};
}

Computation computation_in(const OwnNodes& nodes) {
  for (const OwnNode& node : nodes) {
    if (!node.norm.empty()) return {std::string(node.norm), {node.place}};
  }
  for (const Operation sweep : {Operation::kSoftmax, Operation::kNormalization}) {
    const auto found = std::ranges::max_element(
        nodes, {}, [&](const OwnNode& node) { return std::pair(node.operation == sweep, node.share); });
    if (found->operation == sweep) return {usual_spelling(found->op), {found->place}};
  }
  const bool is_pointwise = std::ranges::all_of(nodes, [](const OwnNode& node) {
    return kind_of(node.operation) >= Kind::kAdd && kind_of(node.operation) != Kind::kUnknown;
  });
  const Computation activation = is_pointwise ? activation_in(nodes) : Computation{};
  return activation.words.empty() ? operators_in(nodes) : activation;
}

// Describes a row by its layer type, for when its nodes are unknown.
std::string words_of_type(const Layer& row) {
  if (is_among(generated_words(row.name), Word::kErf) && row.type == "Activation") return "GELU";
  if (row.type == "Shuffle")
    return is_among(generated_words(row.name), Word::kTranspose) ? "Transpose" : "Copy";
  return row.type == "Generated" ? "" : row.type;
}

}  // namespace

Computations::Computations(const SourceGraph* model, const ModelJoin* join) {
  if (model == nullptr || join == nullptr) return;
  for (const SourceNode& node : model->nodes) by_name_.emplace(node.name, &node);
  for (const std::vector<int>& pieces : join->split_norms) {
    const bool centres =
        std::ranges::any_of(pieces, [&](int node) { return model->nodes[node].op == "Sub"; });
    for (const int node : pieces) spelt_out_[&model->nodes[node]] = centres ? "LayerNorm" : "RMSNorm";
  }
}

Computation Computations::of(const Layer& row) const {
  const bool serves = only_serves(row);
  OwnNodes nodes;
  for (std::size_t place = 0; place < row.sources.size(); ++place) {
    const std::string& name = row.sources[place];
    if (!serves && is_borrowed(row, name)) continue;
    OwnNode node{.place = place, .share = place < row.source_shares.size() ? row.source_shares[place] : 0};
    if (const auto found = by_name_.find(name); found != by_name_.end()) {
      node.source = found->second;
      node.op = onnx::standard_op(*node.source).empty() ? node.source->op : onnx::standard_op(*node.source);
      node.operation = onnx::operator_of(*node.source).operation;
      if (const auto norm = spelt_out_.find(node.source); norm != spelt_out_.end()) node.norm = norm->second;
    } else {
      node.op = operator_word(name);
      node.operation = guess_operation(name);
    }
    if (node.operation != Operation::kConstant) nodes.push_back(node);
  }
  const Kind kind = kind_of(row);
  if (multiplies_matrices(kind)) return product_in(nodes, kind);
  const auto product = std::ranges::find_if(
      nodes, [](const OwnNode& node) { return multiplies_matrices(kind_of(node.operation)); });
  if (product != nodes.end() && (serves || kind == Kind::kMovement)) {
    const std::string own =
        kind == Kind::kMovement || words_of_type(row).empty() ? "Copy" : words_of_type(row);
    return {own + " for " + std::string(name_of(product->operation)), {product->place}};
  }
  // A name that suggests nothing may be that of the main operation.
  if (nodes.empty() || std::ranges::any_of(nodes, [](const OwnNode& node) { return node.op.empty(); }))
    return {words_of_type(row), {}};
  const bool only_pieces = std::ranges::all_of(nodes, [](const OwnNode& node) {
    return node.norm.empty() && node.operation != Operation::kNormalization;
  });
  if (kind == Kind::kNormalization && only_pieces && nodes.front().source == nullptr)
    return {"Normalization", {}};
  return computation_in(nodes);
}

}  // namespace layerscope
