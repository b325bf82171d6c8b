#pragma once

#include <cstddef>
#include <optional>

// The few functions of CPython that the recorder uses, found in the process that it was loaded into. It links
// to no Python, so that one library serves every version.
namespace layerscope::recording {

struct PyObject;
struct PyThreadState;
struct PyInterpreterState;
using PyProfileFunction = int (*)(PyObject* argument, PyObject* frame, int event, PyObject* callee);

struct PythonApi {
  // Null unless the process is CPython 3.8 or later, with a global interpreter lock.
  static std::optional<PythonApi> find();

  long minor_version = 0;

  int (*is_initialized)() = nullptr;
  int (*at_exit)(void (*)()) = nullptr;
  PyThreadState* (*this_thread)() = nullptr;
  PyInterpreterState* (*main_interpreter)() = nullptr;
  PyThreadState* (*new_thread)(PyInterpreterState*) = nullptr;
  PyThreadState* (*first_thread)(PyInterpreterState*) = nullptr;
  PyThreadState* (*next_thread)(PyThreadState*) = nullptr;
  void (*take_lock)(PyThreadState*) = nullptr;
  PyThreadState* (*release_lock)() = nullptr;

  void (*set_profile)(PyProfileFunction, PyObject*) = nullptr;
  void (*set_profile_of_all)(PyProfileFunction, PyObject*) = nullptr;             // from 3.12
  int (*set_profile_of)(PyThreadState*, PyProfileFunction, PyObject*) = nullptr;  // from 3.9

  PyObject* (*attribute)(PyObject*, const char*) = nullptr;
  PyObject* (*item)(PyObject*, const char*) = nullptr;
  const char* (*as_text)(PyObject*) = nullptr;
  int (*as_bytes)(PyObject*, char**, std::ptrdiff_t*) = nullptr;
  long (*as_number)(PyObject*) = nullptr;
  void (*release)(PyObject*) = nullptr;
  void (*fetch_error)(PyObject**, PyObject**, PyObject**) = nullptr;
  void (*restore_error)(PyObject*, PyObject*, PyObject*) = nullptr;
  void (*clear_error)() = nullptr;
};

}  // namespace layerscope::recording
