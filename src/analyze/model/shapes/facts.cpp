#include "analyze/model/shapes/facts.hpp"

#include <algorithm>

namespace layerscope::onnx {

double Facts::elements() const { return dims ? product(*dims) : kUnknownNumber; }

std::optional<Shape> Facts::shape() const { return dims ? std::optional(shape_of(*dims)) : std::nullopt; }

double product(const Numbers& numbers, std::size_t from, std::size_t to) {
  double result = 1;
  for (std::size_t i = from; i < std::min(to, numbers.size()); ++i) result *= numbers[i];
  return result;
}

bool all_known(const Numbers& numbers) {
  return std::ranges::none_of(numbers, [](double number) { return std::isnan(number); });
}

Numbers dims_of(const Shape& shape) {
  Numbers dims;
  for (const std::int64_t size : shape) dims.push_back(size < 0 ? kUnknownNumber : static_cast<double>(size));
  return dims;
}

Shape shape_of(const Numbers& dims) {
  Shape shape;
  for (const double size : dims)
    shape.push_back(size >= 0 && size < 0x1p53 ? static_cast<std::int64_t>(size) : -1);
  return shape;
}

}  // namespace layerscope::onnx
