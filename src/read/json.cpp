#include "read/json.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kNoJson = std::string_view::npos;

bool opens_json(std::string_view text) {
  const bool object = consume(text, "{");
  if (!object && !consume(text, "[")) return false;
  text = trim(text);
  return text.empty() || contains(object ? "\"}" : "\"{[]", text.substr(0, 1));
}

std::size_t json_start(std::string_view clean_text) {
  std::string scratch;
  for (std::size_t at = 0; at < clean_text.size();) {
    const std::string_view raw = before(clean_text.substr(at), "\n");
    if (!trim(raw).empty()) {
      const std::size_t start = at + raw.find_first_not_of(" \t\v\f\r");
      if (opens_json(clean_text.substr(start))) return start;
      const Line line = clean_line(raw, scratch);
      if (line.severity != 0 || line.message.starts_with("&&&& ")) break;
    }
    at += raw.size() + 1;
  }
  return kNoJson;
}

// Whether the JSON has to be freed from anything but blanks.
bool is_wrapped(const Input& input) {
  const std::string_view head = input.head();
  return !opens_json(trim(head)) || head.starts_with(R"({"log":")") || contains(head, "\u00A0") ||
         contains(head, "\x1b[");
}

std::string place_in(std::string_view text, std::size_t offset) {
  const std::string_view read = text.substr(0, offset);
  return formatted("line {}, column {}", std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n'));
}

std::size_t end_of_plain_run(const std::string& text, std::size_t at) {
  while (static_cast<unsigned char>(text[at]) >= ' ' && text[at] != '"' && text[at] != '\\')
    ++at;  // or the NUL
  return at;
}

// Finds where nesting first passes the limit. On the way it escapes the control bytes that TensorRT
// writes raw inside strings, which no JSON library takes.
std::size_t check_and_repair(std::string& text, std::size_t start) {
  std::string repaired;
  std::size_t copied = 0;
  bool quoted = false;
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    at = quoted ? end_of_plain_run(text, at) : at + std::strcspn(&text[at], "\"[]{}");
    if (at == text.size()) break;
    const char c = text[at];
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      if ((c == '[' || c == '{') && ++depth > limits::kNesting) return at;
      if ((c == ']' || c == '}') && --depth <= 0) break;
    } else if (c == '\\') {
      ++at;
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\r') {
      repaired.append(text, copied, at - copied) += formatted("\\u{:04x}", static_cast<int>(c));
      copied = at + 1;
    }
  }
  if (copied > 0) text = repaired.append(text, copied);
  return kNoJson;
}

}  // namespace

struct JsonDocument::Parsed {
  void parse(const std::string& text, std::size_t start) {
    constexpr unsigned kFlags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag |
                                rapidjson::kParseTrailingCommasFlag;
    document.Parse<kFlags>(text.c_str() + start);
  }
  rapidjson::Document document;
};

JsonDocument::JsonDocument(const Input& input, IfInvalid if_invalid) : parsed_(std::make_unique<Parsed>()) {
  std::string text = is_wrapped(input) ? clean_text_of(input) : input.read_all();
  const std::size_t start = json_start(text);
  if (start == kNoJson) input.fail("", "no JSON was found", "Give the file as it was written");
  if (const std::size_t deep = check_and_repair(text, start); deep != kNoJson) {
    input.fail(place_in(text, deep), formatted("nested more than {} deep, the limit", limits::kNesting),
               "Check that it is the right file");
  }
  parsed_->parse(text, start);
  if (!parsed_->document.HasParseError() || if_invalid == IfInvalid::kGiveNothing) return;
  const std::size_t offset = std::min(start + parsed_->document.GetErrorOffset(), text.size());
  const std::string_view rest = trim(std::string_view(text).substr(offset));
  if (!contains(rest, "}") && !contains(rest, "]")) {
    input.fail(place_in(text, offset), "the JSON is cut short", "Copy or export the whole file again");
  }
  std::string_view cause = rapidjson::GetParseError_En(parsed_->document.GetParseError());
  consume_suffix(cause, ".");
  input.fail(place_in(text, offset), formatted("not valid JSON ({})", cause),
             "Fix it there, or export the file again");
}

JsonDocument::JsonDocument(std::string text) : parsed_(std::make_unique<Parsed>()) {
  if (check_and_repair(text, 0) == kNoJson) parsed_->parse(text, 0);
}

JsonDocument::~JsonDocument() = default;

Json JsonDocument::root() const { return Json(&parsed_->document); }

bool Json::exists() const { return value_ != nullptr && !value_->IsNull(); }
bool Json::is_object() const { return value_ != nullptr && value_->IsObject(); }
bool Json::is_array() const { return value_ != nullptr && value_->IsArray(); }
bool Json::is_string() const { return value_ != nullptr && value_->IsString(); }

Json Json::operator[](std::string_view key) const {
  if (!is_object()) return {};
  for (const auto& member : value_->GetObject()) {
    if (member.name.GetStringLength() == key.size() && member.name.GetString() == key) {
      return Json(&member.value);
    }
  }
  return {};
}

std::vector<Json> Json::elements() const {
  std::vector<Json> elements;
  if (!is_array()) return elements;
  elements.reserve(value_->Size());
  for (const auto& element : value_->GetArray()) elements.emplace_back(&element);
  return elements;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  if (!is_object()) return members;
  for (const auto& member : value_->GetObject()) {
    members.emplace_back(Json(&member.name).view(), Json(&member.value));
  }
  return members;
}

std::string_view Json::view() const {
  return is_string() ? std::string_view(value_->GetString(), value_->GetStringLength()) : std::string_view{};
}

std::optional<double> Json::number() const {
  if (is_string()) return parse_number(view());
  if (value_ == nullptr || !value_->IsNumber() || !std::isfinite(value_->GetDouble())) return std::nullopt;
  return value_->GetDouble();
}

std::optional<std::int64_t> Json::integer() const {
  if (value_ != nullptr && value_->IsInt64()) return value_->GetInt64();
  if (const auto written = parse_integer(view())) return written;
  const auto real = number();
  if (!real || std::abs(*real) > 9e18 || std::floor(*real) != *real) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

bool Json::truth() const { return (value_ != nullptr && value_->IsTrue()) || number().value_or(0) != 0; }

std::string_view json_head(const Input& input) {
  const std::size_t start = json_start(input.clean_head());
  return start == kNoJson ? std::string_view{} : input.clean_head().substr(start);
}

bool has_json_key(std::string_view json, std::string_view key) {
  const std::string quoted = formatted("\"{}\"", key);
  while (contains(json, quoted)) {
    json = trim(after(json, quoted));
    if (json.starts_with(':')) return true;
  }
  return false;
}

}  // namespace layerscope
