#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "record/python_api.hpp"

// Reads the program's objects from inside the interpreter's hook.
namespace layerscope::recording {

// A function may be returning with an exception, which must outlast those that reading raises.
class KeptError {
 public:
  explicit KeptError(const PythonApi& api) : api_(api) { api.fetch_error(&type_, &value_, &traceback_); }
  KeptError(const KeptError&) = delete;
  KeptError& operator=(const KeptError&) = delete;
  ~KeptError() { api_.restore_error(type_, value_, traceback_); }

 private:
  const PythonApi& api_;
  PyObject *type_ = nullptr, *value_ = nullptr, *traceback_ = nullptr;
};

// A reference to an object, or to none. Whatever cannot be read is empty, and raises nothing.
class Reference {
 public:
  Reference(const PythonApi& api, PyObject* owner, const char* attribute)
      : Reference(api, owner == nullptr ? nullptr : api.attribute(owner, attribute)) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() { api_.release(object_); }

  Reference operator[](const char* attribute) const { return {api_, object_, attribute}; }

  [[nodiscard]] Reference item(const char* key) const {
    return {api_, object_ == nullptr ? nullptr : api_.item(object_, key)};
  }

  [[nodiscard]] std::string text() const {
    const char* const text = object_ == nullptr ? nullptr : api_.as_text(object_);
    api_.clear_error();
    return text == nullptr ? "" : text;
  }
  [[nodiscard]] std::uint32_t line() const {
    const long number = object_ == nullptr ? 0 : api_.as_number(object_);
    api_.clear_error();
    return static_cast<std::uint32_t>(std::max(number, 0L));
  }
  [[nodiscard]] std::string bytes() const {
    char* data = nullptr;
    std::ptrdiff_t size = 0;
    const bool has_them = object_ != nullptr && api_.as_bytes(object_, &data, &size) == 0;
    api_.clear_error();
    return has_them ? std::string(data, static_cast<std::size_t>(size)) : "";
  }
  [[nodiscard]] const void* address() const { return object_; }

 private:
  Reference(const PythonApi& api, PyObject* object) : api_(api), object_(object) { api.clear_error(); }

  const PythonApi& api_;
  PyObject* object_;
};

}  // namespace layerscope::recording
