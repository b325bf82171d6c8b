#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace layerscope {

// The metrics of Nsight Compute that are used.
enum class Metric : std::uint8_t {
  kMs,
  kDramRead,
  kDramWrite,
  kL2,
  kSm,
  kTensor,
  kOccupancy,
  kMemory,
  kWaves,
  kWarpsPerSm,  // that the kernel could keep there
  kSms,
  kCount,
};

struct MetricScale {
  Metric metric = Metric::kMs;
  double scale = 1;       // to milliseconds, bytes or a share
  bool is_whole = false;  // its unit is one that has no fractions
};

// Finds a metric by its name, or by the label that a section gives it. Unknown ones give null.
std::optional<MetricScale> find_metric(std::string_view name, std::string_view unit);

// Values are written in the locale of the machine, so "5,312" can be read only beside the others.
class LocalNumbers {
 public:
  void learn_from(std::string_view text, bool is_whole);
  [[nodiscard]] std::optional<double> read(std::string_view text) const;

 private:
  char decimal_mark_ = '.';
  bool is_sure_ = false;
};

}  // namespace layerscope
