#include "read/lines.hpp"

#include <algorithm>
#include <vector>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

bool is_framed(std::string_view raw) {
  std::string scratch;
  const Line line = clean_line(raw, scratch);
  return line.severity != 0 || line.message.starts_with("&&&& ");
}

// A table's rows are all of one length, so its last row is full without having been wrapped.
bool may_continue(std::string_view raw, std::size_t width) {
  if (raw.size() != width || raw.ends_with("  ") || raw.ends_with(" Total")) return false;
  // A table's rows are all as wide as the widest, and one that ends in its percentage is whole.
  const std::vector<std::string_view> words = split_words(raw);
  const auto has_decimals = [&](std::size_t from_end, std::size_t count) {
    const std::string_view word = words[words.size() - from_end];
    return word.size() > count + 1 && contains(".,", word.substr(word.size() - count - 1, 1)) &&
           is_digit(word.back());
  };
  return words.size() < 4 || !has_decimals(1, 1) ||
         !(has_decimals(2, 4) || (has_decimals(2, 2) && has_decimals(3, 2)));
}

bool may_be_continuation(std::string_view raw) {
  const bool marks_a_gap = raw.starts_with("...") || raw.starts_with("\u2026") || raw.starts_with("[...]");
  return !trim(raw).empty() && !raw.starts_with("```") && !marks_a_gap && !is_framed(raw);
}

// The width of the terminal from which a log was copied, or 0. No line is longer than that, and more
// than one line that fills it is followed by text with no frame.
std::size_t wrap_width_of(std::string_view head) {
  constexpr std::size_t kNarrowest = 60;
  constexpr std::size_t kWidest = 400;
  std::vector<std::string_view> lines = split(head, "\n");
  std::size_t width = 0;
  for (std::string_view& line : lines) {
    consume_suffix(line, "\r");
    width = std::max(width, line.size());
  }
  if (width < kNarrowest || width > kWidest) return 0;
  int wraps = 0;
  for (std::size_t i = 1; i < lines.size() && wraps < 2; ++i) {
    if (may_continue(lines[i - 1], width) && may_be_continuation(lines[i]) && is_framed(lines[i - 1]))
      ++wraps;
  }
  return wraps < 2 ? 0 : width;
}

}  // namespace

std::size_t line_length(std::string_view text) {
  // In steps, so that a file with only one kind of line end is not searched to its end for the other.
  constexpr std::size_t kStep = 512;
  for (std::size_t start = 0; start < text.size(); start += kStep) {
    const std::string_view part = text.substr(start, kStep);
    const std::size_t feed = part.find('\n');
    const std::size_t end = std::min(feed, part.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return start + end;
  }
  return text.size();
}

std::string clean_text_of(const Input& input) {
  std::string text;
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    input.check_document_size(text.size());
    text.append(line.text) += '\n';
  }
  return text;
}

std::string line_place(std::int64_t number) { return formatted("line {}", number); }

LineReader::LineReader(const Input& input)
    : input_(input), stream_(input.stream()), wrap_width_(wrap_width_of(input.head())) {}

bool LineReader::refill() {
  constexpr std::size_t kBlock = 128U << 10U;
  buffer_.erase(0, position_);
  position_ = 0;
  const std::size_t held = buffer_.size();
  if (held > limits::kLineBytes) {
    input_.fail(line_place(number_ + 1),
                formatted("longer than {} MiB, the limit", limits::kLineBytes >> 20U),
                "Check that it is the right file");
  }
  const std::size_t wanted = std::max(kBlock, held);  // doubling keeps a long line linear
  buffer_.resize(held + wanted);
  buffer_.resize(held + stream_->read(buffer_.data() + held, wanted));
  return buffer_.size() > held;
}

bool LineReader::next_raw(std::string_view& raw) {
  const auto unread = [this] { return std::string_view(buffer_).substr(position_); };
  std::size_t length = line_length(unread());
  // Three more bytes show the longest line end: CR CR LF, which converting CRLF twice leaves.
  while (length + 3 > unread().size() && refill()) length = line_length(unread());
  std::string_view rest = unread();
  if (rest.empty()) return false;
  raw = rest.substr(0, length);
  rest.remove_prefix(length);
  terminated_ =
      consume(rest, "\r\r\n") || consume(rest, "\r\n") || consume(rest, "\n") || consume(rest, "\r");
  position_ = buffer_.size() - rest.size();
  ++number_;
  return true;
}

bool LineReader::next(Line& line) {
  std::string_view raw;
  if (!next_raw(raw)) return false;
  const std::int64_t number = number_;
  if (wrap_width_ > 0 && may_continue(raw, wrap_width_) && is_framed(raw)) {
    joined_ = raw;
    while (may_continue(raw, wrap_width_) && joined_.size() < limits::kLineBytes && next_raw(raw)) {
      if (!may_be_continuation(raw)) {
        position_ = static_cast<std::size_t>(raw.data() - buffer_.data());
        terminated_ = true;
        --number_;
        break;
      }
      joined_ += raw;
    }
    raw = joined_;
  }
  line = clean_line(raw, scratch_);
  line.number = number;
  line.terminated = terminated_;
  return true;
}

}  // namespace layerscope
