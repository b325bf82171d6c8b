#pragma once

#include <string>
#include <string_view>

#include "base/json_writer.hpp"

// The JSON files that Layerscope saves. read/saved/saved_file.hpp recognises them.
namespace layerscope {

inline constexpr int kSavedVersion = 1;

// Gives a whole file, with what `write_members` puts into its open object.
template <typename Content>
std::string saved_json(std::string_view format, void (*write_members)(JsonWriter&, const Content&),
                       const Content& content) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.field("format", format);
  json.field("version", kSavedVersion);
  write_members(json, content);
  json.end_object();
  return json.take() + '\n';
}

}  // namespace layerscope
