#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

// What the two ends of `--on` say to each other. All of it is bytes, so no name passes through a shell.
namespace layerscope::remote {

struct Message {
  std::string kind;
  std::map<std::string, std::vector<std::string>, std::less<>> fields{};

  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  [[nodiscard]] std::string text(std::string_view key) const;  // empty if it is absent
};

std::string encode(const Message& message);
// Takes the first message off the front of `bytes`, if it has come whole. Throws for bytes that are none.
std::optional<Message> decode(std::string_view& bytes);

template <typename Value>
void put_value(std::vector<std::string>& texts, const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    texts.emplace_back(name_of(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    texts.push_back(value);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    texts.push_back(formatted("{}", static_cast<double>(value)));
  } else if constexpr (requires { value.has_value(); }) {
    if (value) put_value(texts, *value);
  } else {
    for (const auto& item : value) put_value(texts, item);
  }
}

template <typename Value>
void take_value(const std::string& text, Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    value = value_named<Value>(text).value_or(Value{});
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = text;
  } else if constexpr (std::is_same_v<Value, double>) {
    value = parse_number(text).value_or(0);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    value = static_cast<Value>(parse_integer(text).value_or(0));
  } else if constexpr (requires { value.has_value(); }) {
    take_value(text, value.emplace());
  } else {
    take_value(text, value.emplace_back());
  }
}

// A structure's `for_each_field` is given one of these two.
struct Packer {
  Message& message;
  template <typename Value>
  void operator()(const char* key, const Value& value) const {
    put_value(message.fields[key], value);
  }
};

struct Unpacker {
  const Message& message;
  template <typename Value>
  void operator()(const char* key, Value& value) const {
    for (const std::string& text : message.texts(key)) take_value(text, value);
  }
};

}  // namespace layerscope::remote
