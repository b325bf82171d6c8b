#pragma once

#include <span>
#include <string_view>

#include "model/finding.hpp"

// What each failure means, in words. The messages that reveal them are in read/doctor/signs.cpp.
namespace layerscope {

struct Failure {
  std::string_view topic;
  std::string_view message;
  std::string_view fix;           // for tensorrt::Setup::advise
  std::string_view as_warning{};  // in place of `message` where the program goes on
  std::string_view id{};          // where it differs from the topic
  std::string_view fix_as_warning{};
  Purpose purpose = Purpose::kAnswer;
};

// Said only if the log gave every name in braces. "{name}" lists the values in quotes, "{#name}" is the first
// one bare, and "{?name}" prints nothing.
struct Particular {
  std::string_view topic;
  std::string_view message;
  std::string_view fix{};  // replaces the general one
};

const Failure* find_failure(std::string_view topic);  // null for a topic that is only context
std::span<const Particular> particulars();

}  // namespace layerscope
