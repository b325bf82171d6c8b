#include "present/json_sections.hpp"

#include "base/lists.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

std::string_view status_name(NodeFate fate) {
  if (fate == NodeFate::kLayer) return "layer";
  return fate == NodeFate::kFolded ? "folded" : "unknown";
}

std::vector<int> producers_of(const SourceGraph& model, const SourceNode& node) {
  std::vector<int> producers;
  for (const int input : node.inputs) producers.push_back(model.origin_of(input));
  std::erase(producers, kAbsent);
  sort_unique(producers);
  return producers;
}

void write_source_node(JsonWriter& json, const SourceGraph& model, const SourceNode& node,
                       const NodeJoin& join) {
  json.field("name", node.name);
  json.field("op", node.op);
  json.field_or_null("module", node.module);
  json.field("parent", node.parent == kAbsent ? std::nullopt : std::optional(node.parent));
  json.field("inputs", producers_of(model, node));
  json.field("status", status_name(join.fate));
  json.field_or_null("reason", name_of(join.reason));
  json.field("layers", join.layers);
  json.field("shape", join.shape);
  json.field("operations", join.operations);
  json.field("weights", join.weights);
  json.field("bytes", join.bytes);
  json.field("mean_ms", join.mean_ms);
  json.field_or_null("basis", join.mean_ms ? name_of(join.basis) : "");
}

}  // namespace

void write_model(JsonWriter& json, const Profile& profile) {
  if (!json.begin_object_if("model", profile.model_join != nullptr)) return;
  const SourceGraph& model = *profile.model;
  const ModelJoin& join = *profile.model_join;
  json.field("path", model.path);
  json.field_or_null("producer", model.producer);
  json.field("opset", model.opset);
  json.objects("inputs", join.inputs, [&](const Tensor& input) {
    json.field("name", input.name);
    json.field("shape", input.shape);
    json.field_or_null("dtype", input.dtype);
  });
  json.key("counts").begin_object();
  for (const NodeFate fate : {NodeFate::kLayer, NodeFate::kFolded, NodeFate::kUnknown}) {
    json.field(status_name(fate), join.count(fate));
  }
  json.end_object();
  json.field("guessed", join.guessed());
  std::size_t id = 0;
  json.objects("nodes", model.nodes, [&](const SourceNode& node) {
    json.field("id", id);
    write_source_node(json, model, node, join.nodes[id++]);
  });
  json.end_object();
}

}  // namespace layerscope
