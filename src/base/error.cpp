#include "base/error.hpp"

#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// Any part may hold text from a file, however long.
std::string brief(std::string_view part) {
  constexpr std::size_t kEnd = 400;
  if (part.size() <= 3 * kEnd) return std::string(part);
  return valid_utf8(formatted("{} ... {}", part.substr(0, kEnd), part.substr(part.size() - kEnd)));
}

}  // namespace

Error::Error(std::string_view file, std::string_view place, std::string_view cause, std::string_view remedy)
    : std::runtime_error(formatted("{}{}{}: {}. {}{}", brief(file), place.empty() ? "" : ", ", brief(place),
                                   brief(cause), remedy, remedy.empty() ? "" : ".")) {}

}  // namespace layerscope
