#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

#include "record/cupti_releases.hpp"

namespace layerscope::recording {

// The user's CUPTI, of any version from CUDA 10 on.
struct Cupti {
  // Opens the one that the program has loaded, or else the best that is safe with the driver and the GPUs.
  // Gives the reason for a failure.
  std::string open();
  [[nodiscard]] std::string describe(CUptiResult result) const;

  [[nodiscard]] bool has_graph_nodes() const { return version >= kCupti11_0; }
  [[nodiscard]] bool accepts_no_buffer() const { return version >= kCupti12_9; }  // earlier ones may crash

  std::string path;
  std::uint32_t version = 0;

  decltype(cuptiGetVersion)* get_version = nullptr;
  decltype(cuptiGetResultString)* get_result_string = nullptr;
  decltype(cuptiGetTimestamp)* get_timestamp = nullptr;
  decltype(cuptiSubscribe)* subscribe = nullptr;
  decltype(cuptiEnableCallback)* enable_callback = nullptr;
  decltype(cuptiGetCallbackName)* get_callback_name = nullptr;
  decltype(cuptiActivityRegisterCallbacks)* register_buffers = nullptr;
  decltype(cuptiActivityEnable)* enable = nullptr;
  decltype(cuptiActivityDisable)* disable = nullptr;
  decltype(cuptiActivityFlushAll)* flush_all = nullptr;
  decltype(cuptiActivityGetNextRecord)* next_record = nullptr;
  decltype(cuptiActivityGetNumDroppedRecords)* count_dropped = nullptr;
  // Older versions of CUPTI lack these, so they may be null.
  decltype(cuptiGetGraphNodeId)* get_graph_node_id = nullptr;
  decltype(cuptiActivityRegisterTimestampCallback)* register_clock = nullptr;

 private:
  bool load(const std::string& file, int flags);
};

}  // namespace layerscope::recording
