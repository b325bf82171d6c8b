#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layerscope {

using Shape = std::vector<std::int64_t>;  // -1 is a dimension not known until run time

// Throughout the model an empty string means unknown, and is written as null.
struct Tensor {
  std::string name;
  std::optional<Shape> shape;
  std::string dtype;   // fp64 fp32 fp16 bf16 fp8 fp4 int64 int32 int8 uint8 int4 bool
  std::string format;  // TensorRT's words for the layout, as in the input
};

// Doubles, since products of dimensions from a file can overflow any integer.
std::optional<double> element_count(const Tensor& tensor);
std::optional<double> bytes_per_element(std::string_view dtype);
std::optional<double> byte_size(const Tensor& tensor);
std::string shape_text(const Shape& shape);  // "8x3x224x224", with ? for an unknown size

}  // namespace layerscope
