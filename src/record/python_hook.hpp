#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "record/python_api.hpp"
#include "record/recorder.hpp"

namespace layerscope::recording {

// Keeps the interpreter's profile hook set in every Python thread while stages are recorded and inferences
// run. A thread of our own does that, and holds nothing else while it waits for the interpreter's lock, so no
// deadlock can pass through it. To Python it is a daemon thread, which is simply stopped at exit.
class PythonHook {
 public:
  // Null unless the process is a Python that can be watched.
  static PythonHook* of_this_process(Recorder& recorder);

  // The calling thread begins an inference. The first from a Python thread starts ours.
  void note_inference(Time time);
  // Call this when the recording of stages has been switched on or off.
  void wake();

 private:
  PythonHook(Recorder& recorder, const PythonApi& api) : recorder_(recorder), api_(api) {}

  static int on_event(PyObject* argument, PyObject* frame, int event, PyObject* callee);
  void run();
  bool is_wanted();
  void mark(bool on);
  // These three need the interpreter's lock.
  bool find_slot(PyThreadState* own);
  [[nodiscard]] PyProfileFunction& hook_of(PyThreadState* thread) const;
  bool set_in_all_threads(PyProfileFunction hook);

  Recorder& recorder_;
  const PythonApi api_;
  std::optional<std::size_t> slot_;  // where a thread's state holds its hook
  std::atomic<bool> started_{false}, on_{false}, python_ended_{false};
  std::atomic<std::uint64_t> session_{0};
  std::atomic<std::int64_t> inferences_{0}, cost_{0};  // since the hook last went on or off
  Time changed_at_ = 0;
  bool is_paused_ = false;  // for its cost
  std::atomic<Time> last_inference_{0}, longest_gap_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_state_ = false, is_woken_ = false;
};

}  // namespace layerscope::recording
