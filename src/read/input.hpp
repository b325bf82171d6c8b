#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "read/byte_stream.hpp"

namespace layerscope {

// A file, standard input or bytes in memory, with gzip, UTF-16 and a byte order mark undone.
// It can be read any number of times.
class Input {
 public:
  static Input open(const std::string& path);  // "-" is standard input
  static Input from_bytes(std::string name, std::string bytes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t stored_size() const;  // before inflating

  // The first 256 KiB, for recognising a format.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] bool is_text() const { return is_text_; }
  // The lines of `head` without colour codes and wrappers' prefixes (read/lines.hpp). Empty unless text.
  [[nodiscard]] std::string_view clean_head() const { return clean_head_; }
  // Searches the whole content, for text formats whose mark may follow much other output.
  [[nodiscard]] bool contains(std::string_view part) const;

  // Opens a stream at the start of the input. A long read shows a progress bar.
  [[nodiscard]] std::unique_ptr<ByteStream> stream() const;
  [[nodiscard]] std::string read_all() const;  // up to limits::kDocumentBytes
  // Refuses the input if it, or the `held` bytes read from it, are past that limit.
  void check_document_size(std::size_t held) const;
  // A file that holds the inflated content, for SQLite or mapping: the input itself or a temporary copy.
  [[nodiscard]] std::string plain_path() const;

  [[noreturn]] void fail(std::string_view place, std::string_view cause, std::string_view remedy) const;
  void warn(std::string message) const;
  // What was repaired while reading, such as a gzip stream that ends early.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Storage;
  Input(std::string name, std::shared_ptr<Storage> storage);
  [[nodiscard]] std::unique_ptr<ByteStream> inflated() const;

  std::string name_;
  std::shared_ptr<Storage> storage_;
  std::string head_, clean_head_;
  bool is_text_ = false;
};

}  // namespace layerscope
