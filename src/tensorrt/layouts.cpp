#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.hpp"
#include "tensorrt/layouts.hpp"

namespace layerscope {
namespace {

struct TensorLayout {
  std::string_view description, word;
  double channels;  // in a pack
};

TensorLayout layout_of(std::string_view format) {
  constexpr auto kLayouts = std::to_array<TensorLayout>({
      {"thirty-two wide", "chw32", 32},
      {"sixteen wide", "chw16", 16},
      {"four wide", "chw4", 4},
      {"two wide", "chw2", 2},
      {"channel % 16 ", "hwc16", 16},
      {"channel % 8 ", "hwc8", 8},
      {"channel % 4 ", "", 4},
      {"row major", "chw", 1},
  });
  const auto* const found = std::ranges::find_if(
      kLayouts, [&](const TensorLayout& layout) { return contains_nocase(format, layout.description); });
  return found == kLayouts.end() ? TensorLayout{"", "", 1} : *found;
}

}  // namespace

std::string_view layout_word(std::string_view format) { return layout_of(format).word; }

std::optional<double> padded_bytes(const Tensor& tensor) {
  const std::optional<double> bytes = byte_size(tensor);
  if (!bytes || !tensor.shape || tensor.shape->size() < 3 || *bytes == 0) return bytes;
  const auto channels = static_cast<double>((*tensor.shape)[tensor.shape->size() == 3 ? 0 : 1]);
  const double pack = layout_of(tensor.format).channels;
  return *bytes / channels * std::ceil(channels / pack) * pack;
}

}  // namespace layerscope
