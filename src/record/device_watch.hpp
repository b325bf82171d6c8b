#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>

#include "record/nvml.hpp"
#include "record/thread_log.hpp"

namespace layerscope::recording {

// Notes what each GPU in use is, from the driver, and its clocks and throttling, from NVML. Jetsons have no
// NVML, and get only the first. With the first GPU it notes the host.
class DeviceWatch {
 public:
  DeviceWatch();

  // `devices` are those that ran work since the last call, as bits.
  void note(std::uint64_t devices, ThreadLog& log);

 private:
  struct Watched {
    void* nvml_handle = nullptr;
    Time next_reading = 0;
  };
  void describe(int device, ThreadLog& log) const;
  void* nvml_handle(int device) const;
  void read_state(int device, void* handle, ThreadLog& log) const;

  decltype(cuDeviceGetName)* get_name_ = nullptr;
  decltype(cuDeviceGetAttribute)* get_attribute_ = nullptr;
  decltype(cuDeviceTotalMem)* get_memory_ = nullptr;
  decltype(cuDeviceGetPCIBusId)* get_bus_id_ = nullptr;
  bool has_driver_ = false;
  Nvml nvml_;
  std::map<int, Watched> watched_;
};

}  // namespace layerscope::recording
