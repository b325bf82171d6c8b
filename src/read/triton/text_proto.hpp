#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "read/input.hpp"

namespace layerscope {

// A field of a message in Protobuf's text format. Each item of a list is a field of its own.
struct ProtoField {
  std::string name, value;
  std::vector<ProtoField> fields;

  [[nodiscard]] std::vector<const ProtoField*> all(std::string_view key) const;
  const ProtoField& operator[](std::string_view key) const;  // the last, or an empty one
};

// Protobuf's own parser needs the schema, and its library would double the size of the executable.
ProtoField parse_text_proto(const Input& input);

}  // namespace layerscope
