#include "read/recording/recorded_gpus.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/format.hpp"

namespace layerscope {
namespace {

struct ThrottleReason {
  std::uint64_t bit;
  std::string_view words;
};

// nvml.h, nvmlClocksEventReason*. Idleness and clocks that the user fixed are not throttling.
constexpr std::uint64_t kGpuIdle = 0x1;
constexpr std::array<ThrottleReason, 6> kThrottleReasons{{
    {0x4, "power cap"},
    {0x8, "hardware slowdown"},
    {0x10, "sync boost"},
    {0x20, "software thermal slowdown"},
    {0x40, "hardware thermal slowdown"},
    {0x80, "power brake"},
}};

std::optional<double> known(double value) { return value > 0 ? std::optional(value) : std::nullopt; }

// The median reading, or failing that the rated clock.
std::optional<double> clock_ghz(std::vector<std::uint32_t> readings_mhz, std::uint32_t rated_khz) {
  std::erase(readings_mhz, 0);
  if (readings_mhz.empty()) return known(rated_khz / 1e6);
  std::ranges::sort(readings_mhz);
  return readings_mhz[readings_mhz.size() / 2] / 1e3;
}

}  // namespace

void RecordedGpus::add(const recording::Device& device, std::string name) {
  Gpu& gpu = gpus_[device.device];
  gpu.device = device;
  gpu.name = std::move(name);
}

void RecordedGpus::add(const recording::DeviceState& state) {
  if ((state.throttle_reasons & kGpuIdle) != 0) return;
  Gpu& gpu = gpus_[state.device];
  gpu.clocks_mhz.push_back(state.clock_mhz);
  gpu.memory_clocks_mhz.push_back(state.memory_clock_mhz);
  gpu.throttle_reasons |= state.throttle_reasons;
}

GpuFacts RecordedGpus::facts(const std::vector<GpuOp>& ops) const {
  std::map<std::uint32_t, std::size_t> ops_by_device;
  for (const GpuOp& op : ops) ++ops_by_device[op.device];
  const auto busiest = std::ranges::max_element(
      gpus_, [&](const auto& a, const auto& b) { return ops_by_device[a.first] < ops_by_device[b.first]; });
  GpuFacts facts;
  if (busiest == gpus_.end()) return facts;

  const Gpu& gpu = busiest->second;
  const recording::Device& device = gpu.device;
  facts.name = gpu.name;
  if (device.capability_major > 0) {
    facts.compute_capability = formatted("{}.{}", device.capability_major, device.capability_minor);
  }
  facts.multiprocessors = known(device.multiprocessors);
  facts.memory_bus_bits = known(device.memory_bus_bits);
  facts.memory_bytes = known(static_cast<double>(device.memory_bytes));
  facts.clock_ghz = clock_ghz(gpu.clocks_mhz, device.clock_khz);
  facts.memory_clock_ghz = clock_ghz(gpu.memory_clocks_mhz, device.memory_clock_khz);
  for (const ThrottleReason& reason : kThrottleReasons) {
    if ((gpu.throttle_reasons & reason.bit) != 0) facts.throttling.emplace_back(reason.words);
  }
  return facts;
}

}  // namespace layerscope
