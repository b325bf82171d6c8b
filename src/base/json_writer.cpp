#include "base/json_writer.hpp"

#include <rapidjson/prettywriter.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/escape.hpp"

namespace layerscope {

struct JsonWriter::State {
  // RapidJSON requires these member names.
  struct StringSink {
    using Ch = char;
    void Put(char c) { text += c; }
    void Flush() {}
    std::string text;
  };

  template <typename Write>
  void with_writer(Write write) {
    indented ? write(pretty) : write(compact);
  }

  bool indented = false;
  Sink drain;
  StringSink sink;
  rapidjson::Writer<StringSink> compact{sink};
  rapidjson::PrettyWriter<StringSink> pretty{sink};
};

JsonWriter::JsonWriter(Layout layout) : state_(std::make_unique<State>()) {
  state_->indented = layout == Layout::kIndented;
  state_->pretty.SetIndent(' ', 1);
  state_->pretty.SetFormatOptions(rapidjson::kFormatSingleLineArray);
}

JsonWriter::JsonWriter(Sink drain) : JsonWriter() { state_->drain = std::move(drain); }

JsonWriter::~JsonWriter() = default;

void JsonWriter::begin_object() {
  state_->with_writer([](auto& writer) { writer.StartObject(); });
}

void JsonWriter::end_object() {
  state_->with_writer([](auto& writer) { writer.EndObject(); });
  constexpr std::size_t kPieceBytes = 1U << 20U;
  if (state_->drain && state_->sink.text.size() >= kPieceBytes) {
    state_->drain(state_->sink.text);
    state_->sink.text.clear();
  }
}

void JsonWriter::begin_array() {
  state_->with_writer([](auto& writer) { writer.StartArray(); });
}

void JsonWriter::end_array() {
  state_->with_writer([](auto& writer) { writer.EndArray(); });
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  return *this;
}

void JsonWriter::null() {
  state_->with_writer([](auto& writer) { writer.Null(); });
}

void JsonWriter::raw(std::string_view json) {
  state_->with_writer(
      [&](auto& writer) { writer.RawValue(json.data(), json.size(), rapidjson::kObjectType); });
}

void JsonWriter::value(std::string_view text) {
  std::string repaired;
  if (std::ranges::any_of(text, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
    text = repaired = valid_utf8(text);
  }
  const char* const first = text.empty() ? "" : text.data();
  state_->with_writer(
      [&](auto& writer) { writer.String(first, static_cast<rapidjson::SizeType>(text.size())); });
}

void JsonWriter::value(bool truth) {
  state_->with_writer([&](auto& writer) { writer.Bool(truth); });
}

void JsonWriter::value(double number) {
  state_->with_writer([&](auto& writer) { std::isfinite(number) ? writer.Double(number) : writer.Null(); });
}

void JsonWriter::value(std::int64_t number) {
  state_->with_writer([&](auto& writer) { writer.Int64(number); });
}

void JsonWriter::field_or_null(std::string_view name, std::string_view text) {
  key(name);
  text.empty() ? null() : value(text);
}

std::string JsonWriter::take() { return std::move(state_->sink.text); }

bool JsonWriter::begin_object_if(std::string_view name, bool known) {
  key(name);
  known ? static_cast<void>(begin_object()) : null();
  return known;
}

}  // namespace layerscope
