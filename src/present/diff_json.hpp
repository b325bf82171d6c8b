#pragma once

#include "base/json_writer.hpp"
#include "model/diff.hpp"

namespace layerscope {

// Writes members into an object that the caller has opened. schema/diff.schema.json describes them.
void write_diff(JsonWriter& json, const Diff& diff);
// What `diff --json` prints.
std::string diff_json(const Diff& diff);

}  // namespace layerscope
