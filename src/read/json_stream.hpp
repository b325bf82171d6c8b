#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "read/input.hpp"

// The streaming side of the JSON seam: one long list of small records, in constant memory.
//
// It is not a library's parser because profilers write JSON by hand, with unescaped quotes, `inf` and
// unclosed lists, and because it is fast only by leaving unconverted the values that nobody asks for.
namespace layerscope {

struct JsonMember {
  std::string_view key;
  std::string_view value;  // a string's content with escapes undone; any other value as it is written
};

// The views hold until the next record is read.
struct JsonRecord {
  std::vector<JsonMember> members;
  std::vector<JsonMember> inner;  // of the one member that the stream was told to open
};

// The head begins at the first line that starts a JSON object or a list of them. It may be empty.
std::string_view json_stream_head(const Input& input);

class JsonStream {
 public:
  // The list is the whole document, or its member `list_key`.
  JsonStream(const Input& input, std::string_view list_key, std::string_view inner_key);

  // False at the end. A document that is cut short ends at its last whole record, with a warning.
  bool next(JsonRecord& record);
  // The text of a small member of the document that has been passed; empty if there was none.
  [[nodiscard]] std::string_view outer(std::string_view key) const;

 private:
  enum class Place : std::uint8_t { kStart, kDocument, kList, kEnd };
  enum class Step : std::uint8_t { kRecord, kMoved, kStuck };
  class Scanner;

  Step step(Scanner& scanner, JsonRecord& record);
  Step step_in_document(Scanner& scanner);
  void refill();
  void end_early();
  void warn_of_more_json();
  [[noreturn]] void fail(std::size_t position) const;

  const Input& input_;
  std::unique_ptr<ByteStream> stream_;
  std::string_view list_key_, inner_key_;
  std::string buffer_;
  std::size_t position_ = 0, filled_ = 0;
  std::uint64_t discarded_ = 0, records_ = 0;
  bool drained_ = false, list_is_document_ = false;
  Place place_ = Place::kStart;
  std::vector<std::pair<std::string, std::string>> outer_;
};

}  // namespace layerscope
