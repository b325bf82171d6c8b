#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "read/json_stream.hpp"

namespace layerscope {

// Walks over text that is followed by kPadding zero bytes, so that no loop needs a bounds check.
// A method that returns false stops at the byte that it could not take: a zero if the text ran out.
class JsonStream::Scanner {
 public:
  static constexpr std::size_t kPadding = 16;

  explicit Scanner(const char* at) : at_(at) {}

  [[nodiscard]] const char* at() const { return at_; }
  [[nodiscard]] bool saw_escape() const { return saw_escape_; }

  char peek() {
    at_ = past_blanks(at_);
    return *at_;
  }

  bool take(char mark) {
    if (peek() != mark) return false;
    ++at_;
    return true;
  }

  bool key(std::string_view& text) {
    if (!take('"')) return false;
    const char* start = at_;
    if (!find_quote()) return false;
    text = since(start);
    ++at_;
    return take(':');
  }

  // Reads the value of an object's member.
  bool value(std::string_view& text) {
    const char first = peek();
    if (first == '"') return string_value(text);
    const char* start = at_;
    if (first == '{' || first == '[') {
      if (!skip_container()) return false;
    } else {
      while (*at_ > ',' ? *at_ != '}' && *at_ != ']' && *at_ != ':' : *at_ == '+') ++at_;
      if (at_ == start || *at_ == '\0') return false;
    }
    text = since(start);
    return true;
  }

  // Reads from just inside an object to just past it.
  bool record(JsonRecord& record, std::string_view inner_key) {
    return members([&](std::string_view name) {
      if (name != inner_key || !take('{')) return add(record.members, name);
      return members([&](std::string_view inner_name) { return add(record.inner, inner_name); });
    });
  }

 private:
  static const char* past_blanks(const char* at) {
    // Bytes 1 to 32, so that the closing zero is not a blank.
    while (static_cast<unsigned char>(*at - 1) < ' ') ++at;
    return at;
  }

  [[nodiscard]] std::string_view since(const char* start) const {
    return {start, static_cast<std::size_t>(at_ - start)};
  }

  template <typename ReadValue>
  bool members(ReadValue read_value) {
    while (peek() != '}') {
      std::string_view name;
      if (!key(name) || !read_value(name)) return false;
      if (!take(',') && *at_ != '}') return false;
    }
    ++at_;
    return true;
  }

  bool add(std::vector<JsonMember>& list, std::string_view name) {
    JsonMember& member = list.emplace_back();
    member.key = name;
    return value(member.value);
  }

  // Moves to the next unescaped quote, eight bytes at a time.
  bool find_quote() {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t kOnes = 0x0101010101010101ULL;
    const auto zero_bytes = [](std::uint64_t word) { return (word - kOnes) & ~word & (kOnes << 7U); };
    for (;;) {
      std::uint64_t word = 0;
      std::memcpy(&word, at_, sizeof word);
      const std::uint64_t stops =
          zero_bytes(word ^ (kOnes * '"')) | zero_bytes(word ^ (kOnes * '\\')) | zero_bytes(word);
      if (stops == 0) {
        at_ += sizeof word;
        continue;
      }
      at_ += std::countr_zero(stops) / 8;
      if (*at_ != '\\') return *at_ == '"';
      saw_escape_ = true;
      at_ += at_[1] == '\0' ? 1 : 2;
    }
  }

  // A quote closes the value only if the object can go on from there; any other is part of a name.
  bool string_value(std::string_view& text) {
    const char* start = ++at_;
    for (; find_quote(); ++at_) {
      const char* next = past_blanks(at_ + 1);
      const bool comma = *next == ',';
      if (comma) next = past_blanks(next + 1);
      const bool next_line = !comma && next - at_ > 1 && (at_[1] == '\n' || at_[1] == '\r');
      if (*next == '}' || (comma && *next == '"') || next_line) {
        text = since(start);
        ++at_;
        return true;
      }
    }
    return false;
  }

  bool skip_container() {
    std::size_t depth = 0;
    for (; *at_ != '\0'; ++at_) {
      if (*at_ == '"' && !skip_inner_string()) return false;
      if (*at_ == '{' || *at_ == '[') ++depth;
      if ((*at_ == '}' || *at_ == ']') && --depth == 0) {
        ++at_;
        return true;
      }
    }
    return false;
  }

  // Skips from the opening quote to the closing one.
  bool skip_inner_string() {
    for (++at_; find_quote(); ++at_) {
      const char next = *past_blanks(at_ + 1);
      if (next == ',' || next == ':' || next == ']' || next == '}') return true;
    }
    return false;
  }

  const char* at_;
  bool saw_escape_ = false;
};

}  // namespace layerscope
