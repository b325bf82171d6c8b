#include "analyze/model/dataflow.hpp"

#include <algorithm>
#include "base/lists.hpp"

namespace layerscope::onnx {
namespace {

// What a node needs in order to run. An If whose condition is fixed needs one branch.
std::vector<int> needed_tensors(const Site& site) {
  const SourceNode& node = site.node();
  std::vector<int> needed = node.inputs;
  const double condition = site.is("If") ? site.scalar(0) : kUnknownNumber;
  for (std::size_t body = 0; body < node.body_outputs.size(); ++body) {
    if (!std::isnan(condition) && (condition != 0) != (body == 0)) continue;
    extend(needed, node.body_outputs[body]);
  }
  std::erase(needed, kAbsent);
  return needed;
}

}  // namespace

Dataflow::Dataflow(const SourceGraph& graph, const ShapeHints& hints)
    : model(graph),
      facts(infer_shapes(graph, hints)),
      nodes(graph.nodes.size()),
      readers(graph.tensors.size()),
      is_output(graph.tensors.size()) {
  for (const int output : model.outputs) is_output[output] = true;
  find_idle_nodes();
  for (int id = 0; id < size(); ++id) {
    if (works(id)) link(id);
  }
}

void Dataflow::find_idle_nodes() {
  std::vector<bool> needed = is_output;
  for (int id = size() - 1; id >= 0; --id) {
    const SourceNode& node = model.nodes[id];
    NodeFlow& flow = nodes[id];
    flow.op = operator_of(node);
    flow.conditional =
        node.parent != kAbsent && (nodes[node.parent].conditional || !model.nodes[node.parent].is_call);
    if (node.is_call) continue;
    const auto output = std::ranges::find_if(node.outputs, [&](int tensor) {
      return tensor != kAbsent && (needed[tensor] || model.outputs.empty());
    });
    if (output == node.outputs.end()) {
      flow.idle = NodeReason::kUnused;
      continue;
    }
    if (facts[*output].origin == Origin::kConstant) flow.idle = NodeReason::kConstant;
    if (facts[*output].origin == Origin::kShape) flow.idle = NodeReason::kShape;
    for (const int tensor : needed_tensors(site(id))) needed[tensor] = true;
  }
}

void Dataflow::link(int node) {
  std::vector<int>& before = nodes[node].before;
  for (const int tensor : needed_tensors(site(node))) {
    if (readers[tensor].empty() || readers[tensor].back() != node) readers[tensor].push_back(node);
    const int producer = model.origin_of(tensor);
    if (producer == kAbsent || !works(producer)) continue;
    std::vector<int>& after = nodes[producer].after;
    if (!after.empty() && after.back() == node) continue;
    after.push_back(node);
    before.push_back(producer);
  }
}

bool Dataflow::is_view(int node) const {
  const Site here = site(node);
  if (nodes[node].op.pattern == Pattern::kView) return true;
  const bool same_shape = here.in(0).dims && here.in(0).dims == here.out(0).dims;
  if (nodes[node].op.pattern == Pattern::kPooling)
    return same_shape && product(here.numbers("kernel_shape")) == 1;
  if (is(node, "Cast CastLike")) return !here.in(0).dtype.empty() && here.in(0).dtype == here.out(0).dtype;
  return same_shape && is(node, "Expand Tile Concat");
}

}  // namespace layerscope::onnx
