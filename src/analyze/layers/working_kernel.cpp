#include "analyze/layers/working_kernel.hpp"

#include <algorithm>

#include "tensorrt/kernel_names.hpp"

namespace layerscope {

const LayerKernel* working_kernel(const Layer& layer) {
  std::vector<const LayerKernel*> kernels;
  for (const LayerKernel& kernel : layer.kernels) {
    if (!kernel.is_copy) kernels.push_back(&kernel);
  }
  if (kernels.size() < 2) return kernels.empty() ? nullptr : kernels.front();
  std::ranges::stable_sort(
      kernels, [](const LayerKernel* a, const LayerKernel* b) { return a->mean_ms > b->mean_ms; });
  const auto works = std::ranges::find_if(kernels, [](const LayerKernel* kernel) {
    return kernel_operation(kernel->name) != Operation::kReformat;
  });
  return works == kernels.end() ? kernels.front() : *works;
}

std::string_view main_kernel(const Layer& layer) {
  if (!layer.detail.tactic.empty()) return layer.detail.tactic;
  const LayerKernel* const kernel = working_kernel(layer);
  return kernel == nullptr ? std::string_view() : kernel->name;
}

}  // namespace layerscope
