#pragma once

#include <string_view>
#include <unordered_map>

#include "analyze/model/shapes/facts.hpp"
#include "model/source_graph.hpp"

namespace layerscope::onnx {

inline constexpr std::size_t kMostFoldedValues = 256;
inline constexpr std::size_t kMostDimensions = 32;

// One node's view of the tensors around it. Asking for what is absent gives "unknown", never a fault.
class Site {
 public:
  Site(const SourceGraph& model, const SourceNode& node, const std::vector<Facts>& facts)
      : model_(model), node_(node), facts_(facts) {}

  [[nodiscard]] const SourceNode& node() const { return node_; }
  [[nodiscard]] std::int64_t opset() const { return model_.opset; }
  [[nodiscard]] bool is(std::string_view op) const { return node_.op == op; }

  [[nodiscard]] const Facts& tensor(int id) const;
  [[nodiscard]] bool has(std::size_t input) const { return node_.input(input) != kAbsent; }
  [[nodiscard]] const Facts& in(std::size_t input) const { return tensor(node_.input(input)); }
  [[nodiscard]] const Facts& out(std::size_t output) const { return tensor(node_.output(output)); }
  [[nodiscard]] double dim(std::size_t input, int axis) const;  // from the end if negative
  [[nodiscard]] double scalar(std::size_t input) const;

  [[nodiscard]] double number(std::string_view attribute, double otherwise) const;
  [[nodiscard]] Numbers numbers(std::string_view attribute) const;
  [[nodiscard]] std::string_view text(std::string_view attribute, std::string_view otherwise = "") const;
  // A list that older opsets give as an attribute and newer ones as an input. Empty if it is omitted, and
  // null if its length is unknown.
  [[nodiscard]] std::optional<Numbers> list(std::string_view attribute, std::size_t input) const;

 private:
  const SourceGraph& model_;
  const SourceNode& node_;
  const std::vector<Facts>& facts_;
};

double element_or(const Numbers& numbers, std::size_t index, double otherwise);
// An axis counted from the front; null if it is outside the rank.
std::optional<std::size_t> axis_index(double axis, std::size_t rank);
std::optional<std::vector<std::size_t>> axis_indices(const Numbers& axes, std::size_t rank);
Numbers every_axis(std::size_t rank);
Numbers broadcast(const Numbers& a, const Numbers& b);

// A rule fills in the outputs, which start with the first input's type and no shape. There is always one.
using Outputs = std::vector<Facts>;
using Rule = void (*)(const Site& site, Outputs& outputs);

class RuleTable {
 public:
  void add(std::string_view operators, Rule rule);  // blank-separated
  [[nodiscard]] Rule find(std::string_view op) const;

 private:
  std::unordered_map<std::string_view, Rule> rules_;
};

// Each of these is defined in a file of its own.
void add_pointwise_rules(RuleTable& table);
void add_layout_rules(RuleTable& table);
void add_indexing_rules(RuleTable& table);
void add_network_rules(RuleTable& table);
void add_control_rules(RuleTable& table);

}  // namespace layerscope::onnx
