#include "record/device_watch.hpp"

#include <array>

#include <cstdio>
#include <cstring>
#include "record/schedule.hpp"
#include "record/shared_library.hpp"

namespace layerscope::recording {
namespace {

constexpr Time kReadingPeriod = kSecond;

// By now work has run, so the host is loaded. The loader's own list is behind a lock that a fork may copy.
void note_host(ThreadLog& log) {
  std::FILE* const maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return;
  const char* host = nullptr;
  for (std::array<char, 4352> line{};
       host == nullptr && std::fgets(line.data(), line.size(), maps) != nullptr;) {
    const char* const slash = std::strrchr(line.data(), '/');
    for (const char* name : kHostNames) {
      if (slash != nullptr && std::strncmp(slash + 1, name, std::strlen(name)) == 0) host = name;
    }
  }
  std::fclose(maps);
  if (host == nullptr) return;
  ThreadLog::Writer writer(log);
  writer.add(Host{writer.text(host)});
}

}  // namespace

DeviceWatch::DeviceWatch() {
  void* driver = cuda_driver();
  has_driver_ = find_symbol(driver, "cuDeviceGetName", get_name_) &&
                find_symbol(driver, "cuDeviceGetAttribute", get_attribute_) &&
                find_symbol(driver, "cuDeviceTotalMem_v2", get_memory_) &&
                find_symbol(driver, "cuDeviceGetPCIBusId", get_bus_id_);
}

void DeviceWatch::note(std::uint64_t devices, ThreadLog& log) {
  for (int device = 0; has_driver_ && devices != 0; ++device, devices >>= 1U) {
    if ((devices & 1U) == 0) continue;
    const auto [entry, is_new] = watched_.try_emplace(device);
    Watched& watched = entry->second;
    if (is_new) {
      if (watched_.size() == 1) note_host(log);
      describe(device, log);
      watched.nvml_handle = nvml_handle(device);
    }
    if (watched.nvml_handle != nullptr && now() >= watched.next_reading) {
      read_state(device, watched.nvml_handle, log);
      watched.next_reading = now() + kReadingPeriod;
    }
  }
}

void DeviceWatch::describe(int device, ThreadLog& log) const {
  std::array<char, 256> name{};
  if (get_name_(name.data(), name.size() - 1, device) != CUDA_SUCCESS) return;
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    return get_attribute_(&value, which, device) == CUDA_SUCCESS ? static_cast<std::uint32_t>(value) : 0U;
  };
  std::size_t memory_bytes = 0;
  get_memory_(&memory_bytes, device);
  Device record{memory_bytes,
                static_cast<std::uint32_t>(device),
                0,
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
                attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)};
  ThreadLog::Writer writer(log);
  record.name = writer.text(name.data());
  writer.add(record);
}

// By bus id, since NVML numbers devices without regard to CUDA_VISIBLE_DEVICES.
void* DeviceWatch::nvml_handle(int device) const {
  std::array<char, 32> bus_id{};
  void* handle = nullptr;
  const bool found = nvml_.is_loaded &&
                     get_bus_id_(bus_id.data(), bus_id.size() - 1, device) == CUDA_SUCCESS &&
                     nvml_.start() == 0 && nvml_.device_on_bus(bus_id.data(), &handle) == 0;
  return found ? handle : nullptr;
}

void DeviceWatch::read_state(int device, void* handle, ThreadLog& log) const {
  unsigned clock = 0;
  unsigned memory_clock = 0;
  unsigned long long reasons = 0;
  if (nvml_.clock(handle, Nvml::kMultiprocessorClock, &clock) != 0) return;
  nvml_.clock(handle, Nvml::kMemoryClock, &memory_clock);
  nvml_.throttling(handle, &reasons);
  ThreadLog::Writer(log).add(
      DeviceState{now(), reasons, static_cast<std::uint32_t>(device), clock, memory_clock, 0});
}

}  // namespace layerscope::recording
