#pragma once

#include <optional>

namespace layerscope {

// What the GPU's hardware counters measured for a layer, in one inference. Shares are of the peak, 0 to 1.
struct Counters {
  std::optional<double> dram_read_bytes, dram_write_bytes, l2_bytes;
  std::optional<double> sm_share, tensor_share, occupancy;
  std::optional<double> memory_share;  // of the busiest of DRAM, L2 and L1
  std::optional<double> blocks;        // of a launch
  std::optional<double> waves;         // how many times those would fill the GPU
};

}  // namespace layerscope
