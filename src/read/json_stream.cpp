#include "read/json_stream.hpp"

#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/json_scanner.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kStreamChunkBytes = 256U << 10U;  // stays in the processor's cache

// Takes "\uXXXX" from the front.
std::optional<char32_t> take_code_unit(std::string_view& text) {
  constexpr std::size_t kLength = 6;
  if (text.size() < kLength || !text.starts_with("\\u")) return std::nullopt;
  std::uint32_t unit = 0;
  const char* digits = text.substr(2).data();
  if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
  text.remove_prefix(kLength);
  return unit;
}

// A backslash that starts no escape is kept: some writers do not escape at all.
std::string without_escapes(std::string_view text) {
  constexpr std::string_view kEscapes = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  std::string plain;
  while (!text.empty()) {
    const std::size_t escape =
        text.size() > 1 && text[0] == '\\' ? kEscapes.find(text[1]) : std::string::npos;
    if (escape != std::string::npos) {
      plain += kMeanings[escape];
      text.remove_prefix(2);
    } else if (std::optional<char32_t> code = take_code_unit(text)) {
      std::string_view rest = text;
      const char32_t low = take_code_unit(rest).value_or(0);
      if ((*code >> 10U) == 0x36 && (low >> 10U) == 0x37) {
        code = 0x10000 + ((*code & 0x3FFU) << 10U) + (low & 0x3FFU);
        text = rest;
      }
      utf8::append((*code >> 11U) == 0x1B ? U'\uFFFD' : *code, plain);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

// This can work in place, as a string never grows by losing its escapes.
void undo_escapes(std::vector<JsonMember>& members, std::string& buffer) {
  for (JsonMember& member : members) {
    const auto offset = static_cast<std::size_t>(member.value.data() - buffer.data());
    if (buffer[offset - 1] != '"' || member.value.find('\\') == std::string_view::npos) continue;
    const std::string plain = without_escapes(member.value);
    plain.copy(&buffer[offset], plain.size());
    member.value = member.value.substr(0, plain.size());
  }
}

bool starts_document(std::string_view text) {
  if (consume(text, "[")) text = trim(text);
  return consume(text, "{") && (trim(text).starts_with('"') || trim(text).starts_with('}'));
}

}  // namespace

std::string_view json_stream_head(const Input& input) {
  constexpr int kMostLinesBefore = 8;  // a shell prompt, a Markdown fence
  std::string_view head = input.head();
  for (int line = 0; line <= kMostLinesBefore && !head.empty(); ++line) {
    while (!head.empty() && is_space(head.front())) head.remove_prefix(1);
    if (starts_document(head)) return head;
    head = after(head, "\n");
  }
  return {};
}

JsonStream::JsonStream(const Input& input, std::string_view list_key, std::string_view inner_key)
    : input_(input), stream_(input.stream()), list_key_(list_key), inner_key_(inner_key) {
  buffer_.resize(std::max(kStreamChunkBytes, input.head().size()) + Scanner::kPadding);
  refill();
  const std::string_view head = json_stream_head(input);
  if (!head.empty()) position_ = std::min(filled_, input.head().size() - head.size());
}

// A step that runs out of text is taken again once there is more.
bool JsonStream::next(JsonRecord& record) {
  while (place_ != Place::kEnd) {
    Scanner scanner(&buffer_[position_]);
    const Step result = step(scanner, record);
    const auto reached = static_cast<std::size_t>(scanner.at() - buffer_.data());
    if (result != Step::kStuck) position_ = reached;
    if (result == Step::kRecord) {
      if (scanner.saw_escape()) {
        undo_escapes(record.members, buffer_);
        undo_escapes(record.inner, buffer_);
      }
      ++records_;
      return true;
    }
    if (result == Step::kMoved) {
      if (place_ == Place::kEnd) warn_of_more_json();
    } else if (*scanner.at() != '\0') {
      fail(reached);
    } else if (drained_ || reached < filled_) {  // a crash can leave zeros where the rest should be
      end_early();
    } else {
      refill();
    }
  }
  return false;
}

JsonStream::Step JsonStream::step(Scanner& scanner, JsonRecord& record) {
  if (place_ == Place::kDocument) return step_in_document(scanner);
  if (place_ == Place::kStart) {
    list_is_document_ = scanner.take('[');
    if (!list_is_document_ && !scanner.take('{')) return Step::kStuck;
    place_ = list_is_document_ ? Place::kList : Place::kDocument;
    return Step::kMoved;
  }
  const bool comma = scanner.take(',');
  if (scanner.take(']')) {
    place_ = list_is_document_ ? Place::kEnd : Place::kDocument;
    return Step::kMoved;
  }
  if (!scanner.take('{')) return comma ? Step::kMoved : Step::kStuck;
  record.members.clear();
  record.inner.clear();
  return scanner.record(record, inner_key_) ? Step::kRecord : Step::kStuck;
}

JsonStream::Step JsonStream::step_in_document(Scanner& scanner) {
  scanner.take(',');
  if (scanner.take('}')) {
    place_ = Place::kEnd;
    return Step::kMoved;
  }
  std::string_view key;
  if (!scanner.key(key)) return Step::kStuck;
  if (key == list_key_ && scanner.take('[')) {
    place_ = Place::kList;
    return Step::kMoved;
  }
  std::string_view value;
  if (!scanner.value(value)) return Step::kStuck;
  constexpr std::size_t kMostKept = 256;
  if (outer_.size() < kMostKept && value.size() < kStreamChunkBytes) outer_.emplace_back(key, value);
  return Step::kMoved;
}

std::string_view JsonStream::outer(std::string_view key) const {
  for (const auto& [name, value] : outer_) {
    if (name == key) return value;
  }
  return {};
}

void JsonStream::refill() {
  const std::size_t kept = filled_ - position_;
  if (kept > (place_ == Place::kList ? limits::kLineBytes : limits::kDocumentBytes)) {
    input_.fail(formatted("byte {}", discarded_ + position_), "one value is larger than the limit",
                "Check that the file is a trace, and whole");
  }
  std::memmove(buffer_.data(), &buffer_[position_], kept);
  discarded_ += position_;
  position_ = 0;
  // Doubling keeps the repeated steps over a long value linear.
  if (kept * 2 + Scanner::kPadding > buffer_.size()) buffer_.resize(buffer_.size() * 2);
  const std::size_t room = buffer_.size() - Scanner::kPadding - kept;
  const std::size_t added = stream_->read(&buffer_[kept], room);
  drained_ = added < room;
  filled_ = kept + added;
  std::fill_n(&buffer_[filled_], Scanner::kPadding, '\0');
}

void JsonStream::end_early() {
  place_ = Place::kEnd;
  input_.warn(formatted("The trace is cut short; {} could be read.",
                        counted(static_cast<std::int64_t>(records_), "whole event")));
}

void JsonStream::warn_of_more_json() {
  if (!drained_) refill();
  if (starts_document(trim(std::string_view(buffer_).substr(position_, filled_ - position_)))) {
    input_.warn("More JSON follows the trace and was not read. Keep each trace in a file of its own.");
  }
}

// Lines are counted only now, by reading again, which keeps the usual path fast.
void JsonStream::fail(std::size_t position) const {
  const std::unique_ptr<ByteStream> again = input_.stream();
  std::string chunk(kStreamChunkBytes, '\0');
  std::int64_t line = 1;
  for (std::uint64_t left = discarded_ + position; left > 0;) {
    const std::size_t got = again->read(chunk.data(), std::min<std::uint64_t>(left, chunk.size()));
    if (got == 0) break;
    line += std::count(chunk.data(), chunk.data() + got, '\n');
    left -= got;
  }
  input_.fail(formatted("{} (byte {})", line_place(line), discarded_ + position),
              "the JSON is damaged at " + quoted_name(std::string_view(&buffer_[position], 1)),
              "Export the trace again, or cut the file off before that place to read the part above");
}

}  // namespace layerscope
