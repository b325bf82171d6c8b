#pragma once

#include <cstdint>
#include <vector>

#include "record/python_api.hpp"
#include "record/python_loops.hpp"
#include "record/thread_log.hpp"

namespace layerscope::recording {

// One thread's open calls in Python. Those that turn out to be long are written to its log. It is used only
// from the interpreter's profile hook, and so under the interpreter's lock.
class PythonCalls {
 public:
  // `session` changes whenever the hook has been off, so that calls whose returns were missed are forgotten.
  // It gives about how much the hook has slowed the thread since its last event.
  Time take(const PythonApi& api, PyObject* frame, int event, PyObject* callee, Time time,
            std::uint64_t session, ThreadLog& log);

 private:
  struct OpenCall {
    const PyObject* frame;  // for a native function, its caller's
    Time start;
    std::uint64_t calls_before;
    bool is_native;
  };
  void follow(const PythonApi& api, PyObject* frame, int event, PyObject* callee, Time time, ThreadLog& log);

  std::vector<OpenCall> open_;
  PythonLoops loops_;
  Time last_event_ = 0;
  std::uint64_t session_ = 0, calls_ = 0;
};

}  // namespace layerscope::recording
