#include "read/doctor/line_level.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace layerscope {
namespace {

// Wrappers put the level near the start. Further on, "error" is just a word.
constexpr std::size_t kLevelReach = 160;

bool is_word_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

Level level_of_letter(char letter) {
  switch (letter) {
    case 'E':
    case 'F':
      return Level::kError;
    case 'W':
      return Level::kWarning;
    case 'I':
      return Level::kInfo;
    case 'V':
      return Level::kVerbose;
    default:
      return Level::kUnmarked;
  }
}

struct LevelName {
  std::string_view name;
  Level level;
};

constexpr std::array<LevelName, 11> kLevelNames = {{
    {"ERROR", Level::kError},
    {"INTERNAL_ERROR", Level::kError},
    {"ERR", Level::kError},
    {"FATAL", Level::kError},
    {"CRITICAL", Level::kError},
    {"WARNING", Level::kWarning},
    {"WARN", Level::kWarning},
    {"INFO", Level::kInfo},
    {"VERBOSE", Level::kVerbose},
    {"DEBUG", Level::kVerbose},
    {"TRACE", Level::kVerbose},
}};

Level level_of_word(std::string_view left, std::string_view word, std::string_view right) {
  // "[E]", "[E:onnxruntime:", and TensorFlow's ": E tensorflow/".
  if (word.size() == 1) {
    const bool framed = left.ends_with('[') && (right.starts_with("] ") || right.starts_with(":onnx"));
    const bool after_stamp =
        left.ends_with(": ") && right.starts_with(' ') && contains(right.substr(0, 120), ".cc:");
    return framed || after_stamp ? level_of_letter(word[0]) : Level::kUnmarked;
  }
  // glog's "E0214 07:31:09.640277", which later gained the year.
  if ((word.size() == 5 || word.size() == 9) && all_digits(word.substr(1)) && right.size() > 3 &&
      right[0] == ' ' && right[3] == ':') {
    return level_of_letter(word[0]);
  }
  const bool bracketed = left.ends_with('[') && right.starts_with(']');
  const bool leads = right.starts_with(':') && (trim(left).empty() || left.ends_with(": "));
  for (const LevelName& known : kLevelNames) {
    if (word == known.name || ((bracketed || leads) && equals_nocase(word, known.name))) return known.level;
  }
  if (right.starts_with(':') && word.ends_with("Warning")) return Level::kWarning;
  return Level::kUnmarked;
}

// The last line of a Python traceback: "module.SomeError: …".
bool is_python_exception(std::string_view text) {
  if (text.starts_with("[rank")) text = after(text, "]: ");
  const std::string_view name = before(text, ":");
  const bool dotted = std::ranges::all_of(name, [](char c) { return is_word_part(c) || c == '.'; });
  const bool raised = name.ends_with("Error") || name.ends_with("Exception");
  return dotted && raised && (name.size() < text.size() || name == "AssertionError");
}

// TensorRT's and CUDA's own words, which hold whatever level a wrapper gave the line.
bool states_an_error(std::string_view text) {
  const std::string_view code = after(text, "Error Code ");
  return (!code.empty() && is_digit(code[0])) || contains(text, "[ONNXRuntimeError]") ||
         (contains(text, "tensorrt_execution_provider") && contains(text, " ERROR] "));
}

bool sounds_like_an_error(std::string_view text) {
  return text.starts_with("[!] ") || is_python_exception(text) || contains(text, "Assertion failed") ||
         contains(text, " Error in ") || contains_nocase(text, "cuda failure") ||
         contains_nocase(text, "cuda error") || contains(text, "CUDA initialization failure") ||
         text.starts_with("terminate called") || contains(text, ": error: ") ||
         contains(text, ": fatal error: ") || (contains(text, ": Assertion `") && text.ends_with("failed."));
}

Level marked_level(std::string_view text) {
  const std::size_t reach = std::min(text.size(), kLevelReach);
  for (std::size_t start = 0; start < reach;) {
    std::size_t end = start;
    while (end < text.size() && is_word_part(text[end])) ++end;
    if (end > start) {
      const Level level =
          level_of_word(text.substr(0, start), text.substr(start, end - start), text.substr(end));
      if (level != Level::kUnmarked) return level;
    }
    start = end + 1;
  }
  return Level::kUnmarked;
}

}  // namespace

Level level_of(const Line& line) {
  const std::string_view text = trim(line.text);
  const Level marked = line.severity != 0 ? level_of_letter(line.severity) : marked_level(text);
  if (marked == Level::kVerbose || marked == Level::kError) return marked;
  if (states_an_error(text)) return Level::kError;
  return marked == Level::kUnmarked && sounds_like_an_error(text) ? Level::kError : marked;
}

}  // namespace layerscope
