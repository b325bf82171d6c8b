#include "read/trtexec/tensor_text.hpp"

#include <array>
#include <utility>

#include "base/strings.hpp"

namespace layerscope {

std::string dtype_in(std::string_view words) {
  // A name that contains another must come before it, as the first match wins.
  static constexpr auto kSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"bfloat16", "bf16"},
      {"bf16", "bf16"},
      {"fp16", "fp16"},
      {"half", "fp16"},
      {"float16", "fp16"},
      {"fp32", "fp32"},
      {"uint8", "uint8"},
      {"int8", "int8"},
      {"fp8", "fp8"},
      {"fp4", "fp4"},
      {"float", "fp32"},
      {"double", "fp64"},
      {"int32", "int32"},
      {"int64", "int64"},
      {"int4", "int4"},
      {"bool", "bool"},
  });
  const std::string lower = to_lower(words);
  for (const auto& [spelling, dtype] : kSpellings) {
    if (lower.find(spelling) != std::string::npos) return std::string(dtype);
  }
  return "";
}

std::optional<Shape> parse_dimensions(std::string_view text) {
  text = trim(text);
  if (consume(text, "[")) consume_suffix(text, "]");
  Shape shape;
  if (trim(text).empty()) return shape;
  for (const std::string_view part : split(text, ",")) {
    const auto dimension = parse_integer(before(part, ":"));
    if (!dimension) return std::nullopt;
    shape.push_back(*dimension < 0 ? -1 : *dimension);
  }
  return shape;
}

}  // namespace layerscope
