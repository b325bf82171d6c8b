#include "read/decoding.hpp"

#include <utf8.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kDecodeBlock = 64U << 10U;

class GzipStream final : public ByteStream {
 public:
  GzipStream(std::unique_ptr<ByteStream> source, std::string name, std::function<void()> on_cut)
      : source_(std::move(source)), name_(std::move(name)), on_cut_(std::move(on_cut)) {
    constexpr int kGzipFraming = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + kGzipFraming) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { inflateEnd(&zlib_); }

  std::size_t read(char* buffer, std::size_t size) override {
    std::size_t filled = 0;
    while (filled < size && refill()) {
      const auto room = static_cast<uInt>(std::min(size - filled, 16 * kDecodeBlock));
      const uInt offered = zlib_.avail_in;
      zlib_.next_out = reinterpret_cast<Bytef*>(buffer + filled);
      zlib_.avail_out = room;
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      filled += room - zlib_.avail_out;
      count(offered - zlib_.avail_in, room - zlib_.avail_out);
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&zlib_);
      } else if (status == Z_BUF_ERROR) {
        on_cut_();
        ended_ = true;
      } else if (status != Z_OK) {
        throw Error(name_, formatted("byte {}", consumed_), "the gzip data is damaged",
                    "Copy the file again");
      }
    }
    return filled;
  }

 private:
  bool refill() {
    if (!ended_ && zlib_.avail_in == 0) {
      zlib_.avail_in = static_cast<uInt>(source_->read(block_.data(), block_.size()));
      zlib_.next_in = reinterpret_cast<Bytef*>(block_.data());
    }
    // Files joined with `cat` have several members; anything else after one is padding.
    if (between_members_ && (zlib_.avail_in == 0 || *zlib_.next_in != 0x1F)) ended_ = true;
    return !ended_;
  }

  void count(std::uint64_t consumed, std::uint64_t produced) {
    consumed_ += consumed;
    produced_ += produced;
    if (produced_ > limits::kInflationAllowance + (limits::kInflationRatio * consumed_)) {
      throw Error(name_, "", formatted("it inflates more than {} times, the limit", limits::kInflationRatio),
                  "If the file is genuine, unpack it first");
    }
    if (produced_ > limits::kInflatedBytes) {
      throw Error(name_, "", formatted("it inflates past {} GiB, the limit", limits::kInflatedBytes >> 30U),
                  "Record a shorter run");
    }
  }

  std::unique_ptr<ByteStream> source_;
  std::string name_;
  std::function<void()> on_cut_;
  std::vector<char> block_ = std::vector<char>(kDecodeBlock);
  z_stream zlib_{};
  std::uint64_t consumed_ = 0, produced_ = 0;
  bool between_members_ = false, ended_ = false;
};

class Utf8Stream final : public ByteStream {
 public:
  explicit Utf8Stream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {
    const std::string first = next_block();
    std::string_view start = first;
    if (consume(start, "\xFF\xFE")) {
      high_byte_ = 1;
    } else if (consume(start, "\xFE\xFF")) {
      high_byte_ = 0;
    } else {
      consume(start, "\xEF\xBB\xBF");
    }
    high_byte_ < 0 ? static_cast<void>(pending_ = start) : transcode(start);
  }

  std::size_t read(char* buffer, std::size_t size) override {
    std::size_t filled = 0;
    while (filled < size) {
      if (taken_ == pending_.size()) {
        if (high_byte_ < 0) return filled + source_->read(buffer + filled, size - filled);
        const std::string block = next_block();
        if (block.empty()) break;
        transcode(block);
      }
      const std::size_t copied = pending_.copy(buffer + filled, size - filled, taken_);
      taken_ += copied;
      filled += copied;
    }
    return filled;
  }

 private:
  std::string next_block() {
    std::string block(kDecodeBlock, 0);
    block.resize(source_->read(block.data(), block.size()));
    return block;
  }

  void transcode(std::string_view bytes) {
    std::u16string units = std::exchange(half_, {});
    const auto high = static_cast<std::size_t>(high_byte_);
    for (; bytes.size() >= 2; bytes.remove_prefix(2))
      units += static_cast<char16_t>(static_cast<unsigned char>(bytes[high]) << 8U |
                                     static_cast<unsigned char>(bytes[1 - high]));
    // The second half of a character may be in the next block.
    while (!units.empty() && (units.back() & 0xFC00U) == 0xD800) {
      if (half_.empty()) half_.push_back(units.back());
      units.pop_back();
    }
    pending_.clear();
    taken_ = 0;
    utf8::unchecked::utf16to8(units.begin(), units.end(), std::back_inserter(pending_));
  }

  std::unique_ptr<ByteStream> source_;
  std::string pending_;
  std::size_t taken_ = 0;
  int high_byte_ = -1;  // its place in a UTF-16 unit; -1 for UTF-8
  std::u16string half_;
};

}  // namespace

std::unique_ptr<ByteStream> gunzip(std::unique_ptr<ByteStream> source, std::string name,
                                   std::function<void()> on_cut) {
  return std::make_unique<GzipStream>(std::move(source), std::move(name), std::move(on_cut));
}

std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> source) {
  return std::make_unique<Utf8Stream>(std::move(source));
}

bool looks_like_text(std::string_view head) {
  const auto odd = std::ranges::count_if(head, [](char c) {
    const bool usual = is_space(c) || c == '\b' || c == '\x1b' || c == '\x1e' || c == '\x1f';
    return static_cast<unsigned char>(c) < ' ' && !usual;
  });
  // A short paste may hold a stray bell or two, but no zero byte.
  constexpr std::ptrdiff_t kStray = 2;
  return static_cast<std::size_t>(odd) * 50 <= head.size() ||
         (odd <= kStray && head.find('\0') == std::string_view::npos);
}

}  // namespace layerscope
