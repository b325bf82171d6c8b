#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/source_graph.hpp"

namespace layerscope::onnx {

// What one piece of a layer's name stands for.
struct Mention {
  enum class Of : std::uint8_t {
    kNode,
    kHelper,    // a layer that TensorRT put before or after a node, such as a reshape
    kNumbered,  // a node's name with a number added: one of several layers made from it, or another name
    kTensor,
    kInternal,  // TensorRT's own name
    kMissing,   // a user's name that the model lacks
  };
  Of of = Of::kMissing;
  const std::vector<int>* nodes = nullptr;  // all of that name, in order
  int tensor = kAbsent;
  std::string_view text;
};

// The model's names, and the forms that TensorRT gives them.
class NameIndex {
 public:
  explicit NameIndex(const SourceGraph& model);

  [[nodiscard]] std::optional<Mention> exact(std::string_view name) const;
  // Also undoes TensorRT's prefixes, suffixes and the compiler's respelling.
  [[nodiscard]] Mention resolve(std::string_view name) const;
  // The same for a name in the compiler's ranges, whose suffixes have no fixed form.
  [[nodiscard]] Mention resolve_lowered(std::string_view name) const;
  [[nodiscard]] bool is_product(int node) const;
  [[nodiscard]] int tensor(std::string_view name) const;
  [[nodiscard]] bool is_function(std::string_view op) const { return functions_.contains(op); }

 private:
  [[nodiscard]] std::optional<Mention> spelled_any_way(std::string_view name) const;

  const SourceGraph& model_;
  std::unordered_map<std::string_view, std::vector<int>> nodes_;
  std::unordered_map<std::string_view, int> tensors_, functions_;
  std::unordered_map<std::string, std::string_view> respelled_;
};

}  // namespace layerscope::onnx
