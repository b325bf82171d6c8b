#pragma once

#include <unordered_map>

#include "record/python_api.hpp"
#include "record/thread_log.hpp"

namespace layerscope::recording {

// While any hook is set, Python 3.10 and 3.11 run every instruction by a slower path, so that a loop with no
// calls takes up to three times as long. This notes where one thread may have run such a loop. A function
// without a loop can only have spent a long stretch in native operators, which the hook does not slow.
class PythonLoops {
 public:
  // The thread spent `stretch` in the code of `frame`, or of its caller. Gives whether that may be a loop.
  bool take(const PythonApi& api, PyObject* frame, bool in_caller, PythonLoop stretch, ThreadLog& log);

 private:
  bool has_loop(const PythonApi& api, PyObject* frame, bool in_caller);

  std::unordered_map<const void*, bool> has_loop_;  // by code object
  PythonLoop latest_{0, 0};                         // until it is clear that it does not go on
};

}  // namespace layerscope::recording
