#include "analyze/report/build_report.hpp"

namespace layerscope {
namespace {

void add_bytes(std::optional<double>& sum, std::optional<double> bytes) {
  if (bytes) sum = sum.value_or(0) + *bytes;
}

// The total is unknown if the size of any output is.
std::optional<double> written_bytes(const std::vector<Tensor>& outputs) {
  std::optional<double> sum;
  for (const Tensor& tensor : outputs) {
    const std::optional<double> bytes = byte_size(tensor);
    if (!bytes) return std::nullopt;
    add_bytes(sum, bytes);
  }
  return sum;
}

}  // namespace

MemoryUse memory_use(const Profile& profile) {
  MemoryUse memory;
  for (const Layer& layer : profile.layers) {
    const std::optional<double> weights = stored_bytes_of(layer.detail);
    const std::optional<double> outputs = written_bytes(layer.detail.outputs);
    memory.weight_bytes.push_back(weights);
    memory.output_bytes.push_back(outputs);
    add_bytes(memory.total_weight_bytes, weights);
    add_bytes(memory.total_output_bytes, outputs);
    if (!outputs) ++memory.unsized_layers;
    if (layer.detail.from_model && (weights || outputs)) memory.from_model = true;
  }
  return memory;
}

}  // namespace layerscope
