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
    kUnfitPython,     // no interpreter has what the step needs
    kBrokenBindings,  // one has TensorRT, but cannot load it
    kRefused,         // the request cannot be met, and `message` says what to change
    kMachineFault,    // such as a full disk, which `message` names
    kFailed,          // the cause is in the log
    kOwnFault,        // an error in Layerscope's code
  };
  Kind kind = Kind::kDone;
  std::string message{};  // a sentence without its full stop
  std::vector<SelfTestCheck> checks{};
  std::vector<std::string> warnings{};

  [[nodiscard]] bool done() const { return kind == Kind::kDone; }
  [[nodiscard]] bool lacks_python() const {
    return kind == Kind::kUnfitPython || kind == Kind::kBrokenBindings;
  }
};
template <>
inline constexpr std::array kNamesOf<RunOutcome::Kind>{
    "done", "unfit-python", "broken-bindings", "refused", "machine-fault", "failed", "own-fault"};

}  // namespace layerscope
