#pragma once

#include <optional>
#include <string_view>

#include "record/recorder.hpp"

namespace layerscope::recording {

// Follows one thread's TensorRT inferences by their ranges, graph launches and waits, which cost next to
// nothing to watch. That goes on while tracing rests.
class InferenceWatch {
 public:
  InferenceWatch(Recorder& recorder, ThreadLog& log) : recorder_(&recorder), log_(&log) {}

  // `identity` is the same for ranges of the same name.
  void pushed(std::string_view range, std::uint64_t identity, Time time);
  void popped();
  // Call this for each range that is pushed inside an inference's range.
  void pushed_inside(std::uint64_t identity) {
    constexpr std::uint64_t kPrime = 0x100000001B3;
    ++depth_;
    sequence_ = (sequence_ ^ identity) * kPrime;
  }
  [[nodiscard]] bool is_in_layer() const { return depth_ > 1; }
  void launched_graph(const void* graph, Time start, Time end);
  void waited(Time end);
  [[nodiscard]] bool is_inside() const { return depth_ > 0; }

 private:
  void begin(std::uint64_t sequence, Time time);
  void launched(Time time);
  void write();

  Recorder* recorder_;
  ThreadLog* log_;
  std::optional<Inference> latest_;  // until it is awaited, or the next begins
  std::uint64_t sequence_ = 0;
  int depth_ = 0;  // of ranges, from its own
  bool is_synchronous_ = false;
};

}  // namespace layerscope::recording
