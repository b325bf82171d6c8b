#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"

namespace layerscope {

// What holds a layer back. Only hardware counters can tell.
enum class Bound : std::uint8_t { kCompute, kMemory, kLaunch };
template <>
inline constexpr std::array kNamesOf<Bound>{"compute", "memory", "launch"};

// What a layer has to do in one inference, and how near the GPU's limit it ran.
struct Work {
  std::optional<double> operations;  // a multiply-add counts as two
  std::optional<double> bytes;       // inputs, weights and outputs, each moved once
  std::string math;                  // the arithmetic, which the tensors' type need not be: "tf32"
  std::optional<bool> tensor_cores;
  bool bytes_measured = false;  // they are what the counters saw go to and from DRAM
  std::optional<Bound> bound;   // with it, `limit_ms` and `of_limit` are measured, and need no known GPU
  // The members below need the GPU's peaks.
  std::optional<double> peak_operations_per_s;      // for this arithmetic
  std::optional<double> arithmetic_ms, traffic_ms;  // the least time for each, at the GPU's peaks
  std::optional<double> limit_ms;                   // the greater of those
  std::optional<double> of_limit;                   // limit_ms over the layer's time
  std::string above_peak;                           // why `of_limit` is above 1

  // The bound in words. The counters give only the busiest of DRAM, L2 and L1, so it is DRAM if the measured
  // traffic alone needs nearly that long.
  [[nodiscard]] std::string_view verdict() const {
    constexpr double kNearly = 0.75;
    if (!bound) return "";
    if (bound != Bound::kMemory)
      return bound == Bound::kCompute ? "bound by arithmetic" : "too small to fill the GPU";
    if (!bytes_measured || !traffic_ms || !limit_ms) return "bound by memory";
    return *traffic_ms >= kNearly * *limit_ms ? "bound by memory (DRAM)" : "bound by memory (L2 or L1)";
  }
};

// The most arithmetic of one kind that a GPU can do, without sparsity.
struct Ceiling {
  std::string math;
  bool tensor_cores = false;
  double operations_per_s = 0;
};

// The limits that layers are compared with.
struct Roofline {
  std::string gpu;
  std::string source;  // where the figures come from
  std::string compute_capability;
  double bytes_per_s = 0;
  std::optional<double> cache_bytes;  // L2
  double launch_ms = 0;               // about the least that any kernel takes
  std::vector<Ceiling> ceilings;
};

}  // namespace layerscope
