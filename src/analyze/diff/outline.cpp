#include "analyze/diff/outline.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "tensorrt/layer_names.hpp"

namespace layerscope {
namespace {

void mix(std::size_t& hash, std::int64_t value) {
  hash = (hash ^ static_cast<std::size_t>(value)) * 0x100000001b3ULL;
  hash ^= hash >> 29U;
}

bool is_parameter(std::string_view name) { return name.ends_with(".weight") || name.ends_with(".bias"); }

Naming naming_of(std::string_view name) {
  if (contains(name, "(Unnamed Layer*")) return Naming::kUnnamed;
  if (std::ranges::none_of(name, is_digit)) return Naming::kFixed;
  if (all_digits(name) || name.starts_with("onnx::") || name.starts_with("node_")) return Naming::kNumbered;
  const std::string_view operation = before(name, "_");
  std::string_view number = after(name, "_");
  consume(number, "_");
  const bool is_operator = !operation.empty() && operation[0] >= 'A' && operation[0] <= 'Z' &&
                           std::ranges::all_of(operation, is_letter);
  return is_operator && all_digits(number) ? Naming::kNumbered : Naming::kIndexed;
}

std::vector<OutlineNode> nodes_of(const Layer& layer, bool sources_were_replaced) {
  std::vector<std::string> names = layer.sources;
  if (layer.decode_name && !layer.is_step && (sources_were_replaced || !layer.detail.metadata.empty())) {
    for (std::string& name : decode_layer_name(layer.name).sources) names.push_back(std::move(name));
  }
  // Weights keep their names when a model's nodes are renumbered.
  for (const std::string_view part : split(layer.name, " + ")) {
    if (is_parameter(part)) names.emplace_back(part);
  }
  std::vector<OutlineNode> nodes;
  for (const std::string& source : names) {
    std::string_view name = source;
    if (name.starts_with("ONNXTRT_")) continue;
    consume_suffix(name, "_quantize_scale_node");
    OutlineNode node{std::string(name), is_parameter(name) ? Kind::kUnknown : kind_of_node(name),
                     naming_of(name)};
    std::replace(node.name.begin(), node.name.end(), '.', '_');  // as TensorRT's compiler does
    nodes.push_back(std::move(node));
  }
  std::ranges::sort(nodes, [](const OutlineNode& a, const OutlineNode& b) { return a.name < b.name; });
  const auto same = [](const OutlineNode& a, const OutlineNode& b) { return a.name == b.name; };
  nodes.erase(std::unique(nodes.begin(), nodes.end(), same), nodes.end());
  return nodes;
}

std::size_t lettering_of(std::string_view name) {
  std::size_t hash = 1;
  for (const char c : before(name, "_myl").empty() ? name : before(name, "_myl")) {
    if (!is_digit(c)) mix(hash, c);
  }
  return hash;
}

void hash_shapes(OutlineLayer& one) {
  const LayerDetail& detail = one.layer->detail;
  if (detail.inputs.empty() || detail.outputs.empty()) return;
  // TensorRT may run a matrix multiplication as a convolution.
  std::size_t hash = multiplies_matrices(one.kind) ? 1 : 2 + static_cast<std::size_t>(one.kind);
  if (const std::optional<Channels> channels = channels_of(*one.layer, one.kind)) {
    mix(hash, static_cast<std::int64_t>(std::min(channels->in, 1e15)));
    mix(hash, static_cast<std::int64_t>(std::min(channels->out, 1e15)));
    for (const std::int64_t size : detail.kernel) {
      if (size != 1) mix(hash, size);
    }
    if (one.kind == Kind::kMatMul || !detail.kernel.empty()) one.weights = hash;
  }
  for (const Tensor* tensor : {detail.inputs.data(), detail.outputs.data()}) {
    if (!tensor->shape) return;
    mix(hash, -2);
    for (std::size_t axis = 1; axis < tensor->shape->size(); ++axis) {
      if ((*tensor->shape)[axis] != 1) mix(hash, (*tensor->shape)[axis]);
    }
  }
  one.geometry = hash;
}

void link_working_layers(const Profile& profile, Outline& outline) {
  for (const Edge& edge : profile.edges) {
    if (edge.input == 0 && edge.from < edge.to)
      outline[static_cast<std::size_t>(edge.to)].producer = edge.from;
  }
  for (std::size_t id = 0; id < outline.size(); ++id) {
    int& from = outline[id].producer;
    if (from >= 0 && !outline[static_cast<std::size_t>(from)].works)
      from = outline[static_cast<std::size_t>(from)].producer;
    if (from >= 0 && outline[id].works)
      outline[static_cast<std::size_t>(from)].consumers.push_back(static_cast<int>(id));
  }
}

}  // namespace

Outline outline_of(const Profile& profile) {
  Outline outline(profile.layers.size());
  for (std::size_t id = 0; id < outline.size(); ++id) {
    const Layer& layer = profile.layers[id];
    OutlineLayer& one = outline[id];
    one.layer = &layer;
    one.kind = kind_of(layer);
    one.launches = profile.total_ms ? layer.mean_ms.value_or(0) > 0 : may_launch(layer, one.kind);
    const bool idle = !one.launches && one.kind >= Kind::kUnknown;
    one.works = (one.kind < Kind::kQuantize && !idle) || one.kind == Kind::kRegion;
    if (one.kind != Kind::kReformat && layer.role != Role::kSync)
      one.nodes = nodes_of(layer, profile.model != nullptr);
    for (const OutlineNode& node : one.nodes) ++one.counts.at(static_cast<std::size_t>(node.kind));
    int& own = one.counts.at(static_cast<std::size_t>(one.kind));
    if (own == 0 && !(multiplies_matrices(one.kind) && count_products(one.counts) > 0)) own = 1;
    one.lettering = lettering_of(layer.name);
    hash_shapes(one);
  }
  link_working_layers(profile, outline);
  return outline;
}

int count_products(const KindCounts& counts) {
  return count_of(counts, Kind::kConvolution) + count_of(counts, Kind::kDeconvolution) +
         count_of(counts, Kind::kMatMul);
}

}  // namespace layerscope
