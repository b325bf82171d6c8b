#pragma once

#include <span>
#include <string_view>

#include "model/diagnosis.hpp"

// What is known of the wording of logs. Patterns are as in pattern.hpp.
namespace layerscope {

// A message, and what it is a sign of.
struct Sign {
  std::string_view topic;
  Weight weight;
  std::string_view pattern;
  // Where the wording was seen. A bare number is an issue of NVIDIA/TensorRT; "RTX" is TensorRT-RTX 1.7 and
  // "ORT" is ONNX Runtime 1.32, made to fail or read for their strings.
  std::string_view source;
};

// Takes names and numbers from a line that is a sign of the topic. The first pattern to give a name wins.
struct DetailPattern {
  std::string_view topic;  // empty for all
  std::string_view pattern;
};

std::span<const Sign> known_signs();
std::span<const DetailPattern> detail_patterns();
// Lines that sound fatal and are not.
std::span<const std::string_view> harmless_patterns();

}  // namespace layerscope
