#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace layerscope {

// A fault that the user can fix. The command prints it and exits 2.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
  // Reads "FILE, PLACE: CAUSE. REMEDY." The place may be empty; give no full stops.
  Error(std::string_view file, std::string_view place, std::string_view cause, std::string_view remedy);
};

}  // namespace layerscope
