#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/run.hpp"
#include "model/trace.hpp"
#include "record/format.hpp"

namespace layerscope {

// What a recording says of its GPUs.
class RecordedGpus {
 public:
  void add(const recording::Device& device, std::string name);
  void add(const recording::DeviceState& state);
  // Gives the facts of the GPU that ran the most of `ops`.
  [[nodiscard]] GpuFacts facts(const std::vector<GpuOp>& ops) const;

 private:
  struct Gpu {
    recording::Device device{};
    std::string name;
    std::vector<std::uint32_t> clocks_mhz, memory_clocks_mhz;
    std::uint64_t throttle_reasons = 0;
  };
  std::map<std::uint32_t, Gpu> gpus_;
};

}  // namespace layerscope
