#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyze/model/name_index.hpp"
#include "model/layer.hpp"
#include "tensorrt/compiled_kernels.hpp"

namespace layerscope::onnx {

// What a layer's metadata, or else its name, says about the model.
struct LayerMentions {
  std::vector<Mention> items;
  std::optional<std::size_t> range_at;  // of {ForeignNode[a...b]}: the index of b's first item
  bool compiled = false;                // a step of a compiler region, which is named after one node at most
  bool listed = false;                  // from metadata, which leaves out no node that does work
  std::vector<std::string_view> words;  // the operations in a generated kernel, or unnamed layers' types
};

LayerMentions mentions_of(const Layer& layer, const NameIndex& index);

// Takes out the first word that stands for this node, and says whether there was one.
bool take_word(std::vector<std::string_view>& words, const SourceNode& node);

}  // namespace layerscope::onnx
