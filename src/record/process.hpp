#pragma once

#include <cerrno>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "record/inference_watch.hpp"
#include "record/python_calls.hpp"
#include "record/range_stack.hpp"
#include "record/recorder.hpp"

// How hooks, called on any thread of any process, reach their state. Nothing here is ever destroyed, since
// other threads may still be calling while the process exits.
namespace layerscope::recording {

// Made on first use, and again in a forked child. Null when the library was not given a folder.
Recorder* this_process();
// Null unless this process has already made one.
Recorder* existing_recorder();
// Exit handlers run last to first, so this is called again once CUDA is up, to flush before CUDA goes down.
void finish_at_exit();

struct ThreadState {
  Recorder* recorder = nullptr;
  std::shared_ptr<ThreadLog> log;
  RangeStack ranges;
  std::optional<InferenceWatch> inferences;  // always there once the thread has a recorder
  PythonCalls python_calls;
  Time cpu_noted = 0;

  [[nodiscard]] bool is_in_inference() const { return inferences && inferences->is_inside(); }
};
ThreadState& this_thread(Recorder& recorder);
// Null unless the calling thread is inside an inference that is not being traced.
ThreadState* thread_in_untraced_inference();

// Writes the calling thread's CPU time, if stages are being recorded and it has not just done so.
void note_cpu_time(const Recorder& recorder, ThreadState& thread, Time time);

// A thread that takes none of the program's signals, and that nobody joins. False if it cannot start.
bool start_thread(const char* name, std::function<void()> body);

// A copy of `text` that lasts as long as the process and its forks. Equal texts have one address.
const std::string* lasting_string(std::string_view text);

// Runs a hook's body so that neither an exception nor a changed errno reaches the program.
template <typename Body>
void guarded(const Body& body) {
  const int saved_errno = errno;
  try {
    body();
  } catch (const std::exception&) {
    if (Recorder* recorder = existing_recorder()) recorder->give_up("it ran out of memory");
  }
  errno = saved_errno;
}

// Runs `body(recorder, thread)` unless recording has ended.
template <typename Body>
void while_recording(const Body& body) {
  guarded([&] {
    Recorder* recorder = this_process();
    if (recorder != nullptr && recorder->is_alive()) body(*recorder, this_thread(*recorder));
  });
}

}  // namespace layerscope::recording
