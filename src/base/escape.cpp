#include "base/escape.hpp"

#include <utf8.h>

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool steers_terminal(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c < 0xA0);
  const bool direction = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || direction;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  // The blank lets a character that is cut short at the end be replaced like any other.
  std::string valid = utf8::replace_invalid(std::string(text) + ' ');
  valid.pop_back();
  return valid;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string shown;
  for (const char32_t c : utf8::utf8to32(valid_utf8(text))) {
    const auto number = static_cast<unsigned>(c);
    if (!steers_terminal(c)) {
      utf8::append(c, shown);
    } else {
      shown += c < 0x100 ? formatted("\\x{:02x}", number) : formatted("\\u{:04x}", number);
    }
  }
  return shown;
}

std::string shell_quote(std::string_view word) {
  const auto safe = [](char c) { return is_letter(c) || is_digit(c) || contains("_-+=:,./@%", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, safe)) return std::string(word);
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string quoted_name(std::string_view name) {
  constexpr std::size_t kEnd = 45;
  if (name.size() <= (2 * kEnd) + 10) return "'" + printable(name) + "'";
  const auto boundary = [&](std::size_t at) {
    while (at > 0 && (static_cast<unsigned char>(name[at]) & 0xC0U) == 0x80) --at;
    return at;
  };
  return formatted("'{} ... {}'", printable(name.substr(0, boundary(kEnd))),
                   printable(name.substr(boundary(name.size() - kEnd))));
}

}  // namespace layerscope
