#include "analyze/model/shapes/infer.hpp"

#include <algorithm>

#include "analyze/model/shapes/site.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope::onnx {
namespace {

Rule rule_for(const SourceNode& node) {
  static const RuleTable kRules = [] {
    RuleTable table;
    add_pointwise_rules(table);
    add_layout_rules(table);
    add_indexing_rules(table);
    add_network_rules(table);
    add_control_rules(table);
    return table;
  }();
  return kRules.find(standard_op(node));
}

void fill_unknown(Facts& facts, const Shape& shape) {
  const Numbers known = dims_of(shape);
  if (!facts.dims) facts.dims = known;
  if (facts.dims->size() != known.size()) return;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (std::isnan((*facts.dims)[i])) (*facts.dims)[i] = known[i];
  }
}

// Rules rely on this: sizes are whole and not negative, and there are as many values as the sizes say.
void make_sound(Facts& facts) {
  if (facts.dims && facts.dims->size() > kMostDimensions) facts.dims.reset();
  if (facts.dims) {
    for (double& size : *facts.dims) {
      if (!(size >= 0 && size < 0x1p53) || size != std::floor(size)) size = kUnknownNumber;
    }
  }
  if (facts.values && (facts.values->size() > kMostFoldedValues ||
                       static_cast<double>(facts.values->size()) != facts.elements())) {
    facts.values.reset();
  }
}

Origin origin_of_outputs(const Site& site) {
  const SourceNode& node = site.node();
  if (!node.body_outputs.empty() || node.op.starts_with("Random") || node.inputs.empty())
    return Origin::kData;
  Origin origin = Origin::kConstant;
  for (const int input : node.inputs) {
    if (input != kAbsent) origin = std::max(origin, site.tensor(input).origin);
    if (node.op == "CastLike") break;  // takes only a type from its second input
  }
  return node.op == "Shape" || node.op == "Size" ? std::min(origin, Origin::kShape) : origin;
}

class Inference {
 public:
  Inference(const SourceGraph& model, const ShapeHints& hints)
      : model_(model), hints_(hints), facts_(model.tensors.size()) {}

  std::vector<Facts> take() {
    for (int id = 0; id < std::ssize(facts_); ++id) {
      const SourceTensor& tensor = model_.tensors[id];
      const bool constant = tensor.stored || tensor.undefined;
      settle(id, {tensor.dtype, {}, tensor.values, constant ? Origin::kConstant : Origin::kData});
    }
    for (const SourceNode& node : model_.nodes) {
      if (!node.is_call && node.op != "Constant") infer(node);
    }
    return std::move(facts_);
  }

 private:
  // What was worked out wins over what the file declares, which is often left from another batch size.
  void settle(int id, Facts facts) {
    const SourceTensor& declared = model_.tensors[id];
    if (facts.dims) make_sound(facts);
    if (facts.dtype.empty()) facts.dtype = declared.dtype;
    const bool is_input = declared.producer == kAbsent;
    if (declared.shape && is_input) fill_unknown(facts, *declared.shape);
    if (const auto hint = hints_.find(id); hint != hints_.end()) fill_unknown(facts, hint->second);
    if (declared.shape) fill_unknown(facts, *declared.shape);
    make_sound(facts);
    facts_[id] = std::move(facts);
  }

  // A loop body's input has the shape of its first value.
  void bind(int id) {
    const SourceTensor& tensor = model_.tensors[id];
    const Facts& first = facts_[tensor.bound_to];
    settle(id, {first.dtype, tensor.sliced ? std::nullopt : first.dims, {}});
  }

  void infer(const SourceNode& node) {
    for (const int input : node.inputs) {
      if (input != kAbsent && model_.tensors[input].bound_to != kAbsent) bind(input);
    }
    const Site site(model_, node, facts_);
    const Rule rule = rule_for(node);
    Outputs outputs(std::max<std::size_t>(node.outputs.size(), 1));
    if (rule != nullptr) {
      for (Facts& output : outputs) output.dtype = site.in(0).dtype;
      rule(site, outputs);
    }
    const Origin origin = origin_of_outputs(site);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      outputs[i].origin = origin;
      if (node.outputs[i] != kAbsent) settle(node.outputs[i], std::move(outputs[i]));
    }
  }

  const SourceGraph& model_;
  const ShapeHints& hints_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<Facts> infer_shapes(const SourceGraph& model, const ShapeHints& hints) {
  return Inference(model, hints).take();
}

}  // namespace layerscope::onnx
