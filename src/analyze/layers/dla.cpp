#include "analyze/layers/passes.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/strings.hpp"

namespace layerscope {
namespace {

double time_of(const Layer& layer) { return layer.reported_ms.value_or(0); }

// A foreign node is either the DLA's or the GPU compiler's. With no placement list, the DLA's own rows tell,
// or failing those a run on the DLA with a single such node.
void mark_foreign_dla_nodes(LayerList& profile) {
  std::vector<Layer>& layers = profile.layers;
  if (std::ranges::any_of(layers, [](const Layer& layer) { return layer.device == Device::kDla; })) return;
  const bool dla_rows = std::ranges::any_of(layers, [](const Layer& layer) {
    return layer.name.ends_with(" to nvm") || (layer.role == Role::kSync && layer.name.ends_with(" finish"));
  });
  if (!dla_rows && !profile.run.dla_core) return;
  std::vector<Layer*> foreign;
  for (Layer& layer : layers) {
    if (layer.type == "ForeignNode" && layer.detail.layer_type.empty()) foreign.push_back(&layer);
  }
  if (!dla_rows && foreign.size() > 1) {
    profile.warnings.emplace_back(
        "the run used the DLA, but only its build log can tell which foreign nodes ran there");
    return;
  }
  for (Layer* const layer : foreign) {
    layer->device = Device::kDla;
    layer->type = "DLA";
  }
}

bool is_sorted_by_time(const std::vector<Layer>& layers) {
  const auto quicker = [](const Layer& a, const Layer& b) { return time_of(a) < time_of(b); };
  // In execution order a reformat precedes the slow row and a `finish` follows it, so the times rise and
  // fall.
  return std::ranges::is_sorted(layers, quicker) || std::is_sorted(layers.rbegin(), layers.rend(), quicker);
}

bool feeds_dla(const Layer& row) { return row.name.ends_with(" to nvm") || row.neighbour.starts_with('{'); }

Layer* reformatter_after(std::vector<Layer>& layers, const Layer& node) {
  const auto next = std::find_if(layers.begin() + (&node - layers.data()) + 1, layers.end(),
                                 [](const Layer& layer) { return layer.role != Role::kSync; });
  return next != layers.end() && next->role == Role::kReformat ? &*next : nullptr;
}

Layer* slowest_reformatter(std::vector<Layer>& layers) {
  Layer* slowest = nullptr;
  for (Layer& row : layers) {
    if (row.role == Role::kReformat && !feeds_dla(row) &&
        (slowest == nullptr || time_of(row) > time_of(*slowest)))
      slowest = &row;
  }
  return slowest;
}

}  // namespace

void account_for_dla(LayerList& profile) {
  mark_foreign_dla_nodes(profile);
  std::vector<Layer>& layers = profile.layers;
  std::vector<Layer*> nodes;
  std::unordered_map<std::string_view, Layer*> own_reformatter;
  for (Layer& layer : layers) {
    if (layer.device == Device::kDla && layer.role == Role::kCompute && layer.mean_ms)
      nodes.push_back(&layer);
    if (layer.role == Role::kReformat &&
        (contains(layer.name, " output reformatter ") || contains(layer.name, "for Output Tensor"))) {
      Layer*& known = own_reformatter[layer.neighbour];
      if (known == nullptr || time_of(layer) > time_of(*known)) known = &layer;
    }
  }
  if (nodes.empty() || profile.trace) return;
  const bool order_lost = is_sorted_by_time(layers);
  for (Layer* const node : nodes) {
    Layer* wait = own_reformatter[node->name];
    if (wait == nullptr && !order_lost) wait = reformatter_after(layers, *node);
    if (wait == nullptr && order_lost && nodes.size() == 1) wait = slowest_reformatter(layers);
    // A node whose row is the larger already holds its wait.
    if (wait == nullptr || wait->basis == Basis::kDerived || time_of(*wait) <= time_of(*node)) continue;
    node->mean_ms = time_of(*node) + time_of(*wait);
    wait->mean_ms = 0;
    node->basis = wait->basis = Basis::kDerived;
  }
}

}  // namespace layerscope
