#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "read/json_stream.hpp"
#include "read/trace/trace_builder.hpp"

// Chrome's trace event format, which PyTorch, TensorFlow and ONNX Runtime all write.
namespace layerscope {

// The views hold until the next event is read.
struct ChromeEvent {
  std::string_view phase, category, name, pid, tid, ts, dur;
  const std::vector<JsonMember>* args = nullptr;

  [[nodiscard]] bool is_complete() const { return phase == "X"; }
  [[nodiscard]] std::optional<EventSpan> span() const;
  [[nodiscard]] std::string_view arg(std::string_view key) const {  // empty if absent
    for (const JsonMember& member : *args) {
      if (member.key == key) return member.value;
    }
    return {};
  }
};

class ChromeEvents {
 public:
  explicit ChromeEvents(const Input& input) : stream_(input, "traceEvents", "args") {}

  bool next(ChromeEvent& event);
  [[nodiscard]] std::string_view outer(std::string_view key) const { return stream_.outer(key); }

 private:
  JsonStream stream_;
  JsonRecord record_;
};

// Exact, where a double would lose the nanoseconds of a date.
std::optional<Nanoseconds> parse_microseconds(std::string_view text);
// The first number in an id, which may be written 7, "7" or "stream 7"; 0 if it has none.
std::uint64_t parse_id(std::string_view text);
inline std::uint32_t parse_short_id(std::string_view text) {
  return static_cast<std::uint32_t>(parse_id(text));
}

// Tells whether `key` has one of these string values in the head of a trace.
bool has_member(std::string_view head, std::string_view key, std::initializer_list<std::string_view> values);
// The head of a Chrome trace that Layerscope did not write; empty for any other file.
std::string_view foreign_trace_head(const Input& input);
bool is_exported_trace(const Input& input);

}  // namespace layerscope
