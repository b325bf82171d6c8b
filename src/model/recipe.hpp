#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"

namespace layerscope {

// What the builder may use besides FP32.
enum class BuildPrecision : std::uint8_t { kFp32, kFp16, kBf16, kInt8, kBest };
template <>
inline constexpr std::array kNamesOf<BuildPrecision>{"fp32", "fp16", "bf16", "int8", "best"};

// The options of docs/run.md that only a build takes, as they are written there.
struct BuildSettings {
  std::optional<BuildPrecision> precision{};
  std::vector<std::string> layer_precisions{}, input_formats{}, output_formats{};
  std::vector<std::string> min_shapes{}, max_shapes{};
  std::optional<int> workspace_mib{}, optimization_level{}, aux_streams{};
  std::string calibration_cache{};
  bool strongly_typed = false, no_tf32 = false;

  bool operator==(const BuildSettings&) const = default;
};

// A change to the ONNX model, by its name in python/layerscope/driver/rewrites/.
struct Rewrite {
  std::string name{}, value{};
  std::vector<std::string> keep{};

  bool operator==(const Rewrite&) const = default;
};

// All that decides an engine of a given model, and how it is launched.
struct Recipe {
  BuildSettings build{};
  std::vector<Rewrite> rewrites{};       // in order
  std::vector<std::string> keep_fp32{};  // nodes
  bool cuda_graph = false;
};

// The shapes that a dynamic input was built for, each as "1x3x224x224".
struct ShapeRange {
  std::string name, min, opt, max;
  bool holds_shape = false;
};

}  // namespace layerscope
