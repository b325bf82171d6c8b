#pragma once

#include <cstddef>
#include <string_view>

#include "read/input.hpp"

namespace layerscope {

// An input's bytes in place. Pages that are never looked at, such as weights, are never read from disk.
class MappedFile {
 public:
  explicit MappedFile(const Input& input);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace layerscope
