#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/build_settings.hpp"
#include "model/quantization.hpp"

namespace layerscope {

// A change to the ONNX model, by its name in python/layerscope/driver/rewrites/.
struct Rewrite {
  std::string name{}, value{};

  bool operator==(const Rewrite&) const = default;
};

// All that decides an engine of a given model, and how it is launched.
struct Recipe {
  BuildSettings build{};
  std::vector<Rewrite> rewrites{};       // in order
  std::vector<std::string> keep_fp32{};  // nodes
  std::optional<Quantization> quantization{};
  bool cuda_graph = false;
};

inline void write_rewrites(JsonWriter& json, std::string_view key, const std::vector<Rewrite>& rewrites) {
  json.objects(key, rewrites, [&](const Rewrite& rewrite) {
    json.field("name", rewrite.name);
    json.field("value", rewrite.value);
  });
}

}  // namespace layerscope
