#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace layerscope {

// Operators of one type that ran outside TensorRT.
struct OutsideOperator {
  std::string name;
  std::optional<double> mean_ms;  // per inference
  double share = 0;
};

// The answer to "did TensorRT run?".
struct TensorRtUse {
  enum class Verdict : std::uint8_t { kCannotTell, kYes, kNo };
  Verdict verdict = Verdict::kCannotTell;
  Host integration = Host::kUnknown;  // where a framework shows
  std::vector<std::string> evidence;
  bool expected = false;            // the trace shows that TensorRT was asked for
  bool on_host = false;             // the times are operators' wall times, as the trace has no kernels
  std::optional<double> share;      // of the steady time, 0 to 1
  std::optional<double> inside_ms;  // per inference: also the most that a faster engine could gain
  std::optional<double> outside_ms;
  std::optional<int> engines;
  std::vector<OutsideOperator> outside;  // the costliest first
};

}  // namespace layerscope
