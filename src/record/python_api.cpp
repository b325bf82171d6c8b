#include "record/python_api.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace layerscope::recording {
namespace {

template <typename Function>
bool find_in_process(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

long minor_of(const char* version) { return std::strtol(version + 2, nullptr, 10); }

bool is_served(const char* version) {
  constexpr long kOldestMinor = 8;
  return std::strncmp(version, "3.", 2) == 0 && minor_of(version) >= kOldestMinor &&
         std::strstr(version, "free-threading") == nullptr;
}

}  // namespace

std::optional<PythonApi> PythonApi::find() {
  const char* (*version)() = nullptr;
  if (!find_in_process(version, "Py_GetVersion") || !is_served(version())) return std::nullopt;
  PythonApi api;
  api.minor_version = minor_of(version());
  find_in_process(api.set_profile_of_all, "PyEval_SetProfileAllThreads");
  find_in_process(api.set_profile_of, "_PyEval_SetProfile");
  const bool has_all =
      find_in_process(api.is_initialized, "Py_IsInitialized") && find_in_process(api.at_exit, "Py_AtExit") &&
      find_in_process(api.this_thread, "PyGILState_GetThisThreadState") &&
      find_in_process(api.main_interpreter, "PyInterpreterState_Main") &&
      find_in_process(api.new_thread, "PyThreadState_New") &&
      find_in_process(api.first_thread, "PyInterpreterState_ThreadHead") &&
      find_in_process(api.next_thread, "PyThreadState_Next") &&
      find_in_process(api.take_lock, "PyEval_RestoreThread") &&
      find_in_process(api.release_lock, "PyEval_SaveThread") &&
      find_in_process(api.set_profile, "PyEval_SetProfile") &&
      find_in_process(api.attribute, "PyObject_GetAttrString") &&
      find_in_process(api.item, "PyMapping_GetItemString") &&
      find_in_process(api.as_text, "PyUnicode_AsUTF8") && find_in_process(api.as_number, "PyLong_AsLong") &&
      find_in_process(api.as_bytes, "PyBytes_AsStringAndSize") && find_in_process(api.release, "Py_DecRef") &&
      find_in_process(api.fetch_error, "PyErr_Fetch") &&
      find_in_process(api.restore_error, "PyErr_Restore") && find_in_process(api.clear_error, "PyErr_Clear");
  return has_all ? std::optional(api) : std::nullopt;
}

}  // namespace layerscope::recording
