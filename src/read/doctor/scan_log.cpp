#include "read/doctor/scan_log.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory>
#include <string>
#include <utility>

#include "base/strings.hpp"
#include "read/doctor/log_listener.hpp"
#include "tensorrt/hosts.hpp"

namespace layerscope {
namespace {

// What people paste is small, and may be wrapped or coloured in mid-message, so every line is cleaned.
// What programs write can be huge, and only lines that hold a fragment are.
constexpr std::uint64_t kPastedBytes = 128U << 10U;
constexpr std::size_t kScanBlockBytes = 256U << 10U;
constexpr std::size_t kLongestFragment = 256;
constexpr std::size_t kTailBlocks = 16;

// Sums bytes rather than a wide counter, so that the compiler can use whole vectors.
std::int64_t count_line_ends(std::string_view text, char end) {
  constexpr std::size_t kStep = 240;
  std::int64_t total = 0;
  for (; text.size() >= kStep; text.remove_prefix(kStep)) {
    std::uint8_t some = 0;
    for (std::size_t index = 0; index < kStep; ++index)
      some = static_cast<std::uint8_t>(some + (text[index] == end ? 1 : 0));
    total += some;
  }
  return total + std::ranges::count(text, end);
}

class BlockScanner {
 public:
  BlockScanner(LogListener& listener, char line_end) : listener_(listener), line_end_(line_end) {}

  // `text` is whole lines, or a piece of one that is longer than a block.
  void scan(std::string_view text) {
    while (!text.empty()) {
      if (!listener_.wants_next_line()) {
        const std::size_t hit = interesting_lines().find(text);
        const std::size_t skipped =
            hit == std::string_view::npos ? text.size() : text.rfind(line_end_, hit) + 1;
        number_ += count_line_ends(text.substr(0, skipped), line_end_);
        text.remove_prefix(skipped);
        if (text.empty()) return;
      }
      const std::size_t length = std::min(text.find(line_end_), text.size());
      hear(text.substr(0, length));
      if (length == text.size()) return;
      text.remove_prefix(length + 1);
      ++number_;
    }
  }

 private:
  // A progress bar leaves several lines in one, parted by carriage returns.
  void hear(std::string_view raw) {
    do {
      Line line = clean_line(before(raw, "\r"), scratch_);
      line.number = number_;
      listener_.hear(line);
      raw = after(raw, "\r");
    } while (!raw.empty());
  }

  LogListener& listener_;
  char line_end_;
  std::int64_t number_ = 1;
  std::string scratch_;
};

void scan_in_blocks(const Input& input, LogListener& listener) {
  const char line_end = contains(input.head(), "\n") || !contains(input.head(), "\r") ? '\n' : '\r';
  BlockScanner scanner(listener, line_end);
  const std::unique_ptr<ByteStream> stream = input.stream();
  std::string block(kScanBlockBytes, '\0');
  for (std::size_t carried = 0;;) {
    const std::size_t size = carried + stream->read(block.data() + carried, block.size() - carried);
    const std::string_view text(block.data(), size);
    if (size < block.size()) {
      scanner.scan(text);
      return;
    }
    const std::size_t whole_lines = text.rfind(line_end) + 1;
    scanner.scan(whole_lines == 0 ? text : text.substr(0, whole_lines));
    carried = whole_lines == 0 ? kLongestFragment : size - whole_lines;
    std::memmove(block.data(), block.data() + size - carried, carried);
  }
}

}  // namespace

void scan_log(const Input& input, Evidence& evidence) {
  LogListener listener;
  if (input.head().size() <= kPastedBytes) {
    LineReader lines(input);
    for (Line line; lines.next(line);) listener.hear(line);
  } else {
    scan_in_blocks(input, listener);
  }
  LogScan scan = listener.finish();
  // By the lines that were kept, which are the same however long the log is.
  std::string kept(before(input.head(), "\n"));
  for (const LogRun& run : scan.runs) {
    for (const TopicMessages& messages : run.topics) {
      for (const LogLine& line : messages.lines) kept += "\n" + line.text;
    }
  }
  scan.host = tensorrt::host_of_log(kept);
  if (!scan.runs.empty()) evidence.log = std::make_shared<LogScan>(std::move(scan));
}

Input ends_of_log(const Input& input) {
  const std::unique_ptr<ByteStream> stream = input.stream();
  std::deque<std::string> blocks;  // the first, then the last few
  bool skipped = false;
  for (std::size_t size = kScanBlockBytes; size == kScanBlockBytes;) {
    std::string block;
    if (blocks.size() > kTailBlocks) {
      block = std::move(blocks[1]);
      blocks.erase(blocks.begin() + 1);
      skipped = true;
    }
    block.resize(kScanBlockBytes);
    size = stream->read(block.data(), block.size());
    block.resize(size);
    blocks.push_back(std::move(block));
  }
  if (skipped) {
    blocks[0].resize(blocks[0].rfind('\n') + 1);
    blocks[1].erase(0, blocks[1].find('\n') + 1);
  }
  std::string ends;
  for (const std::string& block : blocks) ends += block;
  return Input::from_bytes(input.name(), std::move(ends));
}

}  // namespace layerscope
