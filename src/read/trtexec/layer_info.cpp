// --exportLayerInfo, and the engine inspector's JSON.
#include "base/format.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/layer_rows.hpp"
#include "read/trtexec/layer_fields.hpp"

namespace layerscope {
namespace {

struct JsonRecord {
  Json json;

  [[nodiscard]] std::string_view text(std::string_view key) const { return json[key].view(); }
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const {
    return json[key].integer();
  }
  [[nodiscard]] JsonRecord child(std::string_view key) const { return {json[key]}; }

  [[nodiscard]] std::vector<JsonRecord> children(std::string_view key) const {
    std::vector<JsonRecord> records;
    for (const Json element : json[key].elements()) records.push_back({element});
    return records;
  }

  [[nodiscard]] std::optional<Shape> shape(std::string_view key) const {
    const Json list = json[key];
    if (!list.is_array()) return std::nullopt;
    Shape dimensions;
    for (const Json dimension : list.elements())
      dimensions.push_back(std::max<std::int64_t>(dimension.integer().value_or(-1), -1));
    return dimensions;
  }
};

bool is_layer_info(const Input& input) {
  const std::string_view head = json_head(input);
  return has_json_key(head, "Layers") || has_json_key(head, "LayerType") || has_json_key(head, "I/O Tensors");
}

// A program's own JSON may hold the inspector's rows, or all that it gave, under any key.
Json inspectors_part(const Json& root) {
  if (root["Layers"].exists() || root["LayerType"].exists()) return root;
  for (const auto& [key, value] : root.members()) {
    const std::vector<Json> rows = value.elements();
    if (value["Layers"].exists() || (!rows.empty() && rows.front()["LayerType"].exists())) return value;
  }
  return root;
}

bool has_keys_of_its_own(const Json& root) {
  return std::ranges::any_of(root.members(), [](const auto& member) {
    return member.first != "Layers" && member.first != "Bindings" && member.first != "I/O Tensors";
  });
}

void read_layer_info(const Input& input, const Options& options, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = inspectors_part(document.root());
  if (!root["LayerType"].exists() && has_keys_of_its_own(document.root()) && kProfilerJson.recognise(input)) {
    evidence.file.format = kProfilerJson.name;
    kProfilerJson.read(input, options, evidence);
    if (!root.is_array() && !root["Layers"].exists()) return;
  }
  // Some tools save the bare list, and the inspector can describe one layer alone.
  std::vector<Json> entries = (root.is_array() ? root : root["Layers"]).elements();
  LayerTable& table = evidence.graph.emplace();
  table.partial = root["LayerType"].exists();
  if (table.partial) entries = {root};
  if (entries.empty()) {
    input.fail("\"Layers\"",
               "it lists no layers, as happens when an engine is built with --profilingVerbosity=none",
               "Rebuild with --profilingVerbosity=detailed");
  }
  check_layer_count(input, entries.size());
  table.layers.reserve(entries.size());
  for (const Json entry : entries) {
    if (entry.is_string()) {
      table.layers.emplace_back().name = entry.text();
    } else if (entry["Name"].is_string()) {
      table.layers.push_back(layer_of(JsonRecord{entry}));
    } else {
      input.fail(formatted("layer {}", table.layers.size() + 1), "it has no \"Name\"",
                 "Export the file again with --exportLayerInfo");
    }
  }
  table.bindings = root["Bindings"].texts();
  for (const Json tensor : root["I/O Tensors"].elements()) table.bindings.push_back(tensor["Name"].text());
  finish_layer_list(table);
}

}  // namespace

const Format kLayerInfo{"layer-info", is_layer_info, read_layer_info};

}  // namespace layerscope
