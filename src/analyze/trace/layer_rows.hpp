#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyze/trace/run.hpp"
#include "model/layer.hpp"

namespace layerscope {

// A recording gives its copies and memsets no name.
inline constexpr std::string_view kUnnamedCopy = "(copy)";

// Appends one engine's layers, in execution order, with their times over `runs`. Sets `op_layers` for the
// work of those runs, and for that of `others` (its runs in other phases) where the same layer is there.
void add_layers(const LaunchTimeline& timeline, std::span<const Run* const> runs,
                std::span<const Run* const> others, std::vector<Layer>& layers,
                std::vector<std::int32_t>& op_layers);

// A phase with no inference in it gets a row for each name, with that name's whole time.
void add_totals_as_layers(const LaunchTimeline& timeline, std::span<const OpId> ops,
                          std::vector<Layer>& layers, std::vector<std::int32_t>& op_layers);

// One value for each layer and run, in milliseconds, summed over the layer's work.
class LayerSamples {
 public:
  explicit LayerSamples(std::size_t runs) : runs_(runs) {}

  // A run's values must be added together.
  void add(std::int32_t layer, const Run& run, Nanoseconds time);
  [[nodiscard]] std::optional<double> share_of_runs(std::int32_t layer) const;  // in which it had work
  // A run in which the layer had no work counts as 0.
  [[nodiscard]] Spread spread(std::int32_t layer) const;

 private:
  struct Series {
    const Run* latest = nullptr;
    std::vector<double> values;
  };
  std::size_t runs_;
  std::unordered_map<std::int32_t, Series> series_;
};

// Whether TensorRT names the layers of most of its kernels.
bool has_tensorrt_layers(const LaunchTimeline& timeline, const Run& run);

}  // namespace layerscope
