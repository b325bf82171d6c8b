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

  void pushed(std::string_view range, Time time);
  void popped();
  void launched_graph(const void* graph, Time start, Time end);
  void waited(Time end);

 private:
  void begin(std::uint64_t sequence, Time time);
  void launched(Time time);
  void write();

  Recorder* recorder_;
  ThreadLog* log_;
  std::optional<Inference> latest_;  // until it is awaited, or the next begins
  int depth_ = 0;                    // of ranges, from its own
  bool is_synchronous_ = false;
};

}  // namespace layerscope::recording
