#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace layerscope {

// What the builder may use besides FP32.
enum class BuildPrecision : std::uint8_t { kFp32, kFp16, kBf16, kInt8, kBest };
template <>
inline constexpr std::array kNamesOf<BuildPrecision>{"fp32", "fp16", "bf16", "int8", "best"};

// The options of docs/run.md. Empty means the default, or what a DeepStream config says.
struct RunRequest {
  std::string model, output;
  std::vector<std::string> plugins, shapes;
  std::optional<int> batch, dla_core, device, iterations, warm_up_ms, timeout_s;
  std::optional<BuildPrecision> precision;
  std::optional<TimingMethod> layer_timer;
  std::string timing_cache, gie, python, trtexec;
  std::string calling_python;  // tried first, where `python` is empty
  bool cuda_graph = false, build_only = false, rebuild = false, allow_host_code = false, self_test = false;
};

}  // namespace layerscope
