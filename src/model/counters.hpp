#pragma once

#include <array>
#include <optional>
#include <vector>

namespace layerscope {

// What the GPU's hardware counters measured for a layer, in one inference. Shares are of the peak, 0 to 1.
struct Counters {
  std::optional<double> dram_read_bytes, dram_write_bytes, l2_bytes;
  std::optional<double> sm_share, tensor_share, occupancy;
  std::optional<double> memory_share;  // of the busiest of DRAM, L2 and L1
  std::optional<double> blocks;        // of a launch
  std::optional<double> waves;         // how many times those would fill the GPU
};

inline constexpr std::array kCountedAmounts{&Counters::dram_read_bytes, &Counters::dram_write_bytes,
                                            &Counters::l2_bytes};
inline constexpr std::array kCountedShares{&Counters::sm_share,  &Counters::tensor_share,
                                           &Counters::occupancy, &Counters::memory_share,
                                           &Counters::blocks,    &Counters::waves};

// What a kernel counted, and how long it took.
struct TimedCounters {
  Counters counters;
  std::optional<double> ms;
};

// Combines several kernels' counters: amounts add up, and shares are weighted by time.
Counters combined(const std::vector<TimedCounters>& kernels);

}  // namespace layerscope
