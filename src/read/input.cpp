#include "read/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/cancel.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/progress.hpp"
#include "base/strings.hpp"
#include "base/temp_file.hpp"
#include "read/decoding.hpp"
#include "read/lines.hpp"
#include "read/pipe_limits.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kInputBlock = 256U << 10U;

std::string cleaned(std::string_view head) {
  std::string clean;
  std::string scratch;
  while (!head.empty()) {
    const std::size_t end = line_length(head);
    clean.append(clean_line(head.substr(0, end), scratch).text) += '\n';
    head.remove_prefix(end);
    consume(head, "\r");
    consume(head, "\n");
  }
  return clean;
}

template <typename Take>
void for_each_block(ByteStream& stream, Take take) {
  std::string block(kInputBlock, 0);
  for (std::size_t size = 0; (size = stream.read(block.data(), block.size())) > 0;) {
    if (!take(std::string_view(block).substr(0, size))) return;
  }
}

}  // namespace

struct Input::Storage {
  class Stream;

  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (descriptor >= 0) close(descriptor);
  }

  // A pipe can be read only once, so it is kept: in memory while small, else in a temporary file.
  void spool(const std::string& name) {
    constexpr std::size_t kMostInMemory = 8U << 20U;
    std::string block(kInputBlock, 0);
    PipeLimits watch(name);
    for (ssize_t got = 0; (got = ::read(descriptor, block.data(), block.size())) != 0;) {
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw Error(name, "", "cannot read: " + last_system_error(), "Save it to a file first");
      bytes.append(block, 0, static_cast<std::size_t>(got));
      size += static_cast<std::uint64_t>(got);
      watch.take(std::string_view(block).substr(0, static_cast<std::size_t>(got)));
      if (!spooled && size > kMostInMemory) spooled.emplace();
      if (spooled) spooled->write(std::exchange(bytes, {}));
    }
    close(descriptor);
    descriptor = spooled ? fcntl(spooled->descriptor(), F_DUPFD_CLOEXEC, 0) : -1;
    if (spooled) path = spooled->path();
  }

  int descriptor = -1;  // -1 when the content is in `bytes`
  std::string path, bytes;
  std::uint64_t size = 0;
  bool gzipped = false;
  std::optional<TempFile> spooled, plain_copy;
  std::vector<std::string> warnings;
};

class Input::Storage::Stream final : public ByteStream {
 public:
  Stream(std::shared_ptr<Storage> storage, const std::string& name)
      : storage_(std::move(storage)), name_(name), progress_("reading " + name.substr(name.rfind('/') + 1)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t filled = storage_->descriptor < 0 ? storage_->bytes.copy(buffer, capacity, offset_)
                                                        : read_file(buffer, capacity);
    offset_ += filled;
    stop_if_cancelled();
    if (filled > 0) progress_.update(static_cast<double>(offset_) / static_cast<double>(storage_->size));
    return filled;
  }

 private:
  std::size_t read_file(char* buffer, std::size_t capacity) const {
    std::size_t filled = 0;
    while (filled < capacity) {
      const auto at = static_cast<off_t>(offset_ + filled);
      const ssize_t got = pread(storage_->descriptor, buffer + filled, capacity - filled, at);
      if (got == 0) break;
      if (got > 0) {
        filled += static_cast<std::size_t>(got);
      } else if (errno != EINTR) {
        throw Error(name_, formatted("byte {}", at), "cannot read: " + last_system_error(), "Copy it again");
      }
    }
    return filled;
  }

  std::shared_ptr<Storage> storage_;
  std::string name_;
  Progress progress_;
  std::size_t offset_ = 0;
};

Input Input::open(const std::string& path) {
  const bool is_stdin = path == "-";
  std::string name = is_stdin ? "standard input" : path;
  auto storage = std::make_shared<Storage>();
  storage->descriptor =
      is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  if (storage->descriptor < 0 || fstat(storage->descriptor, &status) != 0) {
    throw Error(name, "", "cannot open: " + last_system_error(), "Check the path");
  }
  if (S_ISDIR(status.st_mode)) throw Error(name, "", "this is a folder", "Give a file");
  if (S_ISREG(status.st_mode) && !is_stdin) {
    storage->path = path;
    storage->size = static_cast<std::uint64_t>(status.st_size);
  } else if (S_ISCHR(status.st_mode) && !is_stdin && isatty(storage->descriptor) == 0) {
    throw Error(name, "", "this is a device", "Give a file");
  } else {
    storage->spool(name);
  }
  return {std::move(name), std::move(storage)};
}

Input Input::from_bytes(std::string name, std::string bytes) {
  auto storage = std::make_shared<Storage>();
  storage->size = bytes.size();
  storage->bytes = std::move(bytes);
  return {std::move(name), std::move(storage)};
}

Input::Input(std::string name, std::shared_ptr<Storage> storage)
    : name_(std::move(name)), storage_(std::move(storage)) {
  std::string magic(2, 0);
  inflated()->read(magic.data(), magic.size());
  storage_->gzipped = magic == "\x1f\x8b";
  for_each_block(*stream(), [&](std::string_view block) {
    head_ = block;
    return false;
  });
  is_text_ = looks_like_text(head_);
  if (is_text_) clean_head_ = cleaned(head_);
}

std::uint64_t Input::stored_size() const { return storage_->size; }

std::unique_ptr<ByteStream> Input::inflated() const {
  auto stored = std::make_unique<Storage::Stream>(storage_, name_);
  if (!storage_->gzipped) return stored;
  return gunzip(std::move(stored), name_, [storage = storage_] {
    constexpr std::string_view kCut = "the gzip data ends early; what it held was read";
    auto& warnings = storage->warnings;
    if (!is_among(warnings, kCut)) warnings.emplace_back(kCut);
  });
}

std::unique_ptr<ByteStream> Input::stream() const { return as_utf8(inflated()); }

bool Input::contains(std::string_view part) const {
  if (layerscope::contains(head_, part)) return true;
  if (head_.size() < kInputBlock) return false;
  bool found = false;
  std::string seam;  // the end of the block before, for a match that straddles two
  for_each_block(*stream(), [&](std::string_view block) {
    seam += block.substr(0, part.size());
    found = layerscope::contains(seam, part) || layerscope::contains(block, part);
    seam = block.substr(block.size() - std::min(block.size(), part.size()));
    return !found;
  });
  return found;
}

void Input::check_document_size(std::size_t held) const {
  if (std::max<std::uint64_t>(held, storage_->size) <= limits::kDocumentBytes) return;
  fail("", formatted("larger than {} MiB, the limit for this format", limits::kDocumentBytes >> 20U),
       "Check that it is the right file");
}

std::string Input::read_all() const {
  check_document_size(0);
  std::string content;
  content.reserve(storage_->size);
  for_each_block(*stream(), [&](std::string_view block) {
    check_document_size(content.size() + block.size());
    content += block;
    return true;
  });
  return content;
}

std::string Input::plain_path() const {
  if (!storage_->gzipped && !storage_->path.empty()) return storage_->path;
  if (storage_->plain_copy) return storage_->plain_copy->path();
  TempFile& copy = storage_->plain_copy.emplace();
  for_each_block(*inflated(), [&](std::string_view block) {
    copy.write(block);
    return true;
  });
  return copy.path();
}

void Input::fail(std::string_view place, std::string_view cause, std::string_view remedy) const {
  throw Error(name_, place, cause, remedy);
}

void Input::warn(std::string message) const { storage_->warnings.push_back(std::move(message)); }

std::vector<std::string> Input::warnings() const { return storage_->warnings; }

}  // namespace layerscope
