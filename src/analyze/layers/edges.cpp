#include "analyze/layers/passes.hpp"

#include <string_view>
#include <unordered_map>

namespace layerscope {

std::vector<Edge> find_edges(const std::vector<Layer>& layers) {
  // A concatenation is several layers that write one tensor, so a reader depends on them all.
  constexpr std::size_t kMostWriters = 64;
  std::unordered_map<std::string_view, std::vector<int>> writers;
  std::vector<Edge> edges;
  for (const Layer& layer : layers) {
    const auto id = static_cast<int>(&layer - layers.data());
    for (const Tensor& input : layer.detail.inputs) {
      const auto found = writers.find(input.name);
      if (found == writers.end()) continue;
      for (const int writer : found->second) {
        if (layers[static_cast<std::size_t>(writer)].engine != layer.engine) continue;
        edges.push_back({writer, id, static_cast<int>(&input - layer.detail.inputs.data())});
      }
    }
    for (const Tensor& output : layer.detail.outputs) {
      if (output.name.empty()) continue;
      std::vector<int>& known = writers[output.name];
      if (known.size() == kMostWriters) known.erase(known.begin());
      if (known.empty() || known.back() != id) known.push_back(id);
    }
  }
  return edges;
}

}  // namespace layerscope
