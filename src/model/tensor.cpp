#include "model/tensor.hpp"

#include <array>
#include <utility>

namespace layerscope {

std::optional<double> element_count(const Tensor& tensor) {
  if (!tensor.shape) return std::nullopt;
  double count = 1;
  for (const std::int64_t dimension : *tensor.shape) {
    if (dimension < 0) return std::nullopt;
    count *= static_cast<double>(dimension);
  }
  return count;
}

std::optional<double> bytes_per_element(std::string_view dtype) {
  static constexpr auto kSizes = std::to_array<std::pair<std::string_view, double>>({
      {"fp32", 4},
      {"fp16", 2},
      {"int8", 1},
      {"bf16", 2},
      {"fp8", 1},
      {"fp4", 0.5},
      {"fp64", 8},
      {"int64", 8},
      {"int32", 4},
      {"int16", 2},
      {"uint8", 1},
      {"int4", 0.5},
      {"bool", 1},
  });
  for (const auto& [name, size] : kSizes) {
    if (name == dtype) return size;
  }
  return std::nullopt;
}

std::optional<double> byte_size(const Tensor& tensor) {
  const auto count = element_count(tensor);
  const auto size = bytes_per_element(tensor.dtype);
  return count && size ? std::optional(*count * *size) : std::nullopt;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape)
    text += (text.empty() ? "" : "x") + (size < 0 ? "?" : std::to_string(size));
  return text;
}

}  // namespace layerscope
