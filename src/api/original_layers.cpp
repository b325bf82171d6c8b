#include "api/original_layers.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/json_writer.hpp"
#include "read/format.hpp"
#include "read/json.hpp"

namespace layerscope {
namespace {

void copy_json(JsonWriter& json, const Json& value, int levels) {
  if (!value.exists() || levels == 0) {
    json.null();
  } else if (value.is_string()) {
    json.value(value.view());
  } else if (value.is_array()) {
    json.begin_array();
    for (const Json& element : value.elements()) copy_json(json, element, levels - 1);
    json.end_array();
  } else if (value.is_object()) {
    json.begin_object();
    for (const auto& [key, member] : value.members()) copy_json(json.key(key), member, levels - 1);
    json.end_object();
  } else if (value.integer()) {
    json.value(value.integer());
  } else if (value.number()) {
    json.value(value.number());
  } else {
    json.value(value.truth());
  }
}

LayerMembers members_as_json(const Json& layer) {
  constexpr int kDeepest = 8;
  LayerMembers members;
  for (const auto& [key, value] : layer.members()) {
    JsonWriter json;
    copy_json(json, value, kDeepest);
    members.emplace(key, json.take());
  }
  return members;
}

}  // namespace

std::vector<LayerMembers> original_layers(const Profile& profile) {
  const auto file = std::ranges::find_if(profile.inputs, [](const InputFile& input) {
    std::error_code ignored;
    return input.format == kLayerInfo.name && std::filesystem::is_regular_file(input.path, ignored);
  });
  if (file == profile.inputs.end()) return {};
  const JsonDocument document(Input::open(file->path));
  const Json root = document.root();
  std::map<std::string_view, std::deque<Json>> by_name;
  for (const Json& layer : (root.is_array() ? root : root["Layers"]).elements()) {
    by_name[layer["Name"].view()].push_back(layer);
  }
  std::vector<LayerMembers> originals;
  for (const Layer& layer : profile.layers) {
    std::deque<Json>& entries = by_name[layer.name];
    originals.push_back(entries.empty() ? LayerMembers() : members_as_json(entries.front()));
    if (!entries.empty()) entries.pop_front();
  }
  return originals;
}

}  // namespace layerscope
