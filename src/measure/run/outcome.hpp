#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/enum_names.hpp"

namespace layerscope {

struct SelfTestCheck {
  enum class Verdict : std::uint8_t { kPassed, kFailed, kSkipped };
  Verdict verdict = Verdict::kPassed;
  std::string text;
};
template <>
inline constexpr std::array kNamesOf<SelfTestCheck::Verdict>{"passed", "failed", "skipped"};

// How a child's part of the work ended.
struct RunOutcome {
  enum class Kind : std::uint8_t {
    kDone,
    kNoBindings,
    kRefused,   // the request cannot be met, and `message` says what to change
    kFailed,    // the cause is in the log
    kOwnFault,  // an error in Layerscope's code
  };
  Kind kind = Kind::kDone;
  std::string message{};  // a sentence without its full stop
  std::vector<SelfTestCheck> checks{};

  [[nodiscard]] bool done() const { return kind == Kind::kDone; }
};

}  // namespace layerscope
