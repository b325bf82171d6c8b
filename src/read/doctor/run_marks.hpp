#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/diagnosis.hpp"

namespace layerscope {

// A line that starts or ends the output of one command.
struct RunMark {
  enum class Kind : std::uint8_t { kTyped, kStarted, kPassed, kFailed };
  Kind kind = Kind::kTyped;
  std::vector<std::string> command{};
  std::string tensorrt{};
};

// trtexec's and Polygraphy's banners, and commands after a shell's prompt.
std::optional<RunMark> run_mark(std::string_view line);

}  // namespace layerscope
