#include "read/trace/chrome_events.hpp"

#include <cmath>
#include <cstring>

#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// With its size known to the compiler this is a load or two, where `==` is a call for each key of each event.
template <std::size_t Size>
bool is_key(std::string_view key, const char (&literal)[Size]) {
  return key.size() == Size - 1 && std::memcmp(key.data(), literal, Size - 1) == 0;
}

}  // namespace

bool ChromeEvents::next(ChromeEvent& event) {
  if (!stream_.next(record_)) return false;
  event = {};
  event.args = &record_.inner;
  for (const auto& [key, value] : record_.members) {
    if (is_key(key, "ph")) {
      event.phase = value;
    } else if (is_key(key, "ts")) {
      event.ts = value;
    } else if (is_key(key, "cat")) {
      event.category = value;
    } else if (is_key(key, "pid")) {
      event.pid = value;
    } else if (is_key(key, "tid")) {
      event.tid = value;
    } else if (is_key(key, "dur")) {
      event.dur = value;
    } else if (is_key(key, "name")) {
      event.name = value;
    }
  }
  return true;
}

std::optional<EventSpan> ChromeEvent::span() const {
  return span_of(parse_microseconds(ts), parse_microseconds(dur));
}

std::optional<Nanoseconds> parse_microseconds(std::string_view text) {
  constexpr Nanoseconds kMostMicroseconds = 9'000'000'000'000'000;
  Nanoseconds whole = 0;
  std::size_t at = 0;
  for (; at < text.size() && is_digit(text[at]) && whole < kMostMicroseconds; ++at) {
    whole = whole * 10 + (text[at] - '0');
  }
  Nanoseconds fraction = 0;  // in tenths of a nanosecond, for rounding
  if (at > 0 && at < text.size() && text[at] == '.') {
    Nanoseconds weight = 1000;
    for (++at; at < text.size() && is_digit(text[at]); ++at, weight /= 10)
      fraction += weight * (text[at] - '0');
  }
  if (at > 0 && at == text.size() && whole < kMostMicroseconds) return whole * 1000 + (fraction + 5) / 10;

  const std::optional<double> number = parse_number(text);  // with a sign or an exponent
  if (!number || std::abs(*number) >= static_cast<double>(kMostMicroseconds)) return std::nullopt;
  return std::llround(*number * 1000);
}

std::uint64_t parse_id(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size() && !is_digit(text[at])) ++at;
  const bool negative = at == 1 && text[0] == '-';  // some writers print thread ids signed
  constexpr std::uint64_t kMostBeforeLastDigit = UINT64_MAX / 10 - 1;
  std::uint64_t id = 0;
  for (; at < text.size() && is_digit(text[at]) && id <= kMostBeforeLastDigit; ++at) {
    id = id * 10 + static_cast<std::uint64_t>(text[at] - '0');
  }
  return negative && id != 0 ? ~id + 1 : id;
}

bool has_member(std::string_view head, std::string_view key, std::initializer_list<std::string_view> values) {
  const std::string quoted_key = "\"" + std::string(key) + "\"";
  for (head = after(head, quoted_key); !head.empty(); head = after(head, quoted_key)) {
    constexpr std::size_t kLookAhead = 96;
    std::string_view rest = trim(head.substr(0, kLookAhead));
    if (!consume(rest, ":")) continue;
    rest = trim(rest);
    if (consume(rest, "\"") && is_among(values, before(rest, "\""))) {
      return true;
    }
  }
  return false;
}

bool is_exported_trace(const Input& input) {
  return has_member(json_stream_head(input), "generator", {"layerscope"});
}

std::string_view foreign_trace_head(const Input& input) {
  const std::string_view head = json_stream_head(input);
  const bool is_trace = contains(head, "\"traceEvents\"") || has_member(head, "ph", {"X", "M"});
  return is_trace && !is_exported_trace(input) ? head : std::string_view();
}

}  // namespace layerscope
