#include "analyze/layers/quantized_nodes.hpp"

#include <algorithm>
#include <map>

#include "analyze/layers/layer_kinds.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view(R"(\.^$*+?()[]{}|)").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// Model Optimizer takes regular expressions, and matches the start of a name. Nodes of like blocks differ in
// their first number, and share one.
std::string patterns_for(const std::vector<std::string>& nodes) {
  constexpr std::string_view kDigits = "0123456789";
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> numbers;
  for (const std::string& node : nodes) {
    const std::size_t start = std::min(node.find_first_of(kDigits), node.size());
    const std::size_t end = std::min(node.find_first_not_of(kDigits, start), node.size());
    numbers[{node.substr(0, start), node.substr(end)}].push_back(node.substr(start, end - start));
  }
  std::vector<std::string> patterns;
  for (const auto& [around, own] : numbers) {
    const std::string middle = own.size() == 1 ? own.front() : "(" + join(own, "|") + ")";
    patterns.push_back(
        printable(shell_quote(as_pattern(around.first) + middle + as_pattern(around.second) + "$")));
  }
  return join(patterns, " ");
}

}  // namespace

std::vector<std::string> qdq_nodes_in(const Layer& layer) {
  std::vector<std::string> nodes = layer.sources;
  std::erase_if(nodes, [](const std::string& node) { return kind_of_node(node) != Kind::kQuantize; });
  return nodes;
}

std::vector<std::string> quantized_products_in(const Layer& layer) {
  const bool may_be_narrow = layer.precision.empty() || is_one_of(layer.precision, "int8 fp8 fp4");
  if (!may_be_narrow || !multiplies_matrices(kind_of(layer)) || only_serves(layer)) return {};
  // With no types, only a weight's own Q/DQ node tells, and that comes before the product.
  const auto first_qdq = std::ranges::find(layer.sources, Kind::kQuantize, kind_of_node);
  std::vector<std::string> nodes(
      layer.precision.empty() || first_qdq == layer.sources.end() ? first_qdq : layer.sources.begin(),
      layer.sources.end());
  std::erase_if(nodes, [&](const std::string& node) {
    return !multiplies_matrices(kind_of_node(node)) || is_borrowed(layer, node);
  });
  return nodes;
}

std::string how_to_exclude(std::vector<std::string> nodes) {
  sort_unique(nodes);
  return formatted(
      "In Model Optimizer, add `--nodes_to_exclude {}`. ONNX Runtime's nodes_to_exclude takes the plain "
      "names, and in "
      "PyTorch disable those modules' quantisers.",
      patterns_for(nodes));
}

}  // namespace layerscope
