#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "record/buffer_pool.hpp"
#include "record/cupti_clock.hpp"
#include "record/cupti_library.hpp"
#include "record/device_watch.hpp"
#include "record/process.hpp"

namespace layerscope::recording {

// Traces GPU work, the driver calls that launch it and the making of graph nodes, through CUPTI.
// It never detaches: cuptiFinalize breaks a program's captured graphs.
class GpuTracer {
 public:
  // With `watches_inferences`, graph launches and waits are followed even while it is off.
  explicit GpuTracer(bool watches_inferences) : watches_inferences_(watches_inferences) {}

  // These two give the reason for a failure.
  std::string attach();
  std::string switch_to(bool on);

  // Has the calls that copy reported even while it is off.
  void watch_copies(bool on);

  void flush(ThreadLog& log);
  void finish(ThreadLog& log);

 private:
  enum class CallKind : std::uint8_t { kOther, kGraphLaunch, kWait, kCopy };

  static void on_event(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  static void on_buffer_wanted(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void on_buffer_filled(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                               std::size_t size, std::size_t used);
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_graph_node(const CUpti_GraphData& graph, bool cloned) const;

  void choose_calls();
  void enable_calls();
  void collect(std::uint32_t flags, ThreadLog& log);

  const bool watches_inferences_;
  Cupti cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  bool attached_ = false, on_ = false, watches_copies_ = false;
  CuptiClock clock_;
  std::vector<CUpti_CallbackId> traced_calls_;  // only while it is on
  std::vector<CallKind> call_kinds_;            // by id
  BufferPool buffers_;
  DeviceWatch device_watch_;
  std::atomic<std::uint64_t> busy_devices_{0};
  int steps_since_off_ = 0;
};

}  // namespace layerscope::recording
