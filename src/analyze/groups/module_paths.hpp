#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/profile.hpp"

namespace layerscope {

struct ModulePath {
  std::vector<std::string> parts;       // empty when the name tells no module
  char separator = '.';                 // the framework's own
  std::vector<std::int64_t> repeats{};  // once folded: how many modules each part stands for

  // Gives the module's name, or that of the enclosing module which has `length` parts.
  [[nodiscard]] std::string name(std::size_t length = SIZE_MAX) const;
};

// Cuts `path` down to the innermost module that also holds `other`.
void keep_common_part(ModulePath& path, const ModulePath& other);

// Finds the framework's module for a node: from the model where it says, else from the node's name.
class ModulePaths {
 public:
  explicit ModulePaths(const LayerList& profile);
  [[nodiscard]] ModulePath of_node(const std::string& name) const;
  // One path for each of the layer's sources.
  [[nodiscard]] std::vector<ModulePath> of(const Layer& layer) const;

 private:
  std::unordered_map<std::string_view, std::string_view> declared_;
};

}  // namespace layerscope
