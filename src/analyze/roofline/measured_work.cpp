#include <algorithm>

#include "analyze/roofline/measured_work.hpp"

namespace layerscope {
namespace {

// Below this share of every peak, Nsight Compute's own rule also looks at the size of the launch.
constexpr double kBusyUnitShare = 0.6;
// A kernel this short is mostly its own start and end, whatever its grid.
constexpr double kShortestFullMs = 0.005;

bool is_too_small(const Layer& layer, const Counters& counters, const GpuFacts& gpu, double busiest) {
  if (busiest >= kBusyUnitShare) return false;
  return (counters.blocks && counters.blocks < gpu.multiprocessors) ||
         (counters.waves && *counters.waves < 1) || (layer.mean_ms && *layer.mean_ms < kShortestFullMs);
}

}  // namespace

void take_measured_traffic(const Counters& counters, Work& work) {
  if (counters.tensor_share) work.tensor_cores = *counters.tensor_share > 0;
  if (!counters.dram_read_bytes || !counters.dram_write_bytes) return;
  work.bytes = *counters.dram_read_bytes + *counters.dram_write_bytes;
  work.bytes_measured = true;
}

void take_measured_bound(const Layer& layer, const Counters& counters, const GpuFacts& gpu, Work& work) {
  if (!counters.sm_share || !counters.memory_share) return;
  const double busiest = std::max(*counters.sm_share, *counters.memory_share);
  work.bound = is_too_small(layer, counters, gpu, busiest)    ? Bound::kLaunch
               : *counters.sm_share >= *counters.memory_share ? Bound::kCompute
                                                              : Bound::kMemory;
  work.of_limit = busiest;
  work.limit_ms = layer.mean_ms ? std::optional(busiest * *layer.mean_ms) : std::nullopt;
  work.above_peak.clear();
}

}  // namespace layerscope
