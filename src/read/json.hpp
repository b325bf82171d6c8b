#pragma once

#include <rapidjson/fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "read/input.hpp"

// The seam that hides the JSON library from the readers.
namespace layerscope {

// A view of a value. Asking for what is absent or of another type gives an empty answer, never a fault.
class Json {
 public:
  Json() = default;
  explicit Json(const rapidjson::Value* value) : value_(value) {}

  [[nodiscard]] bool exists() const;  // false for null too
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_string() const;

  Json operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Json> elements() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Json>> members() const;

  [[nodiscard]] std::string_view view() const;
  [[nodiscard]] std::string text() const { return std::string(view()); }
  [[nodiscard]] std::vector<std::string> texts() const {
    std::vector<std::string> all;
    for (const Json item : elements()) all.push_back(item.text());
    return all;
  }
  // A number, or a string that holds one. Never NaN or infinite.
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] bool truth() const;  // true, or a number other than 0

 private:
  const rapidjson::Value* value_ = nullptr;
};

class JsonDocument {
 public:
  enum class IfInvalid : std::uint8_t { kFail, kGiveNothing };
  // The JSON in an input, even among Markdown or behind line prefixes. Fails with line and column.
  explicit JsonDocument(const Input& input, IfInvalid if_invalid = IfInvalid::kFail);
  // Gives a root that does not exist if `text` is not JSON.
  explicit JsonDocument(std::string text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  [[nodiscard]] Json root() const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

// For recognising: the head from where its JSON starts. Empty if it has none, or is a log that holds some.
std::string_view json_head(const Input& input);
// Whether `"key"` followed by a colon occurs in `json`.
bool has_json_key(std::string_view json, std::string_view key);

}  // namespace layerscope
