#pragma once

#include <string>
#include <vector>

#include "analyze/model/placement.hpp"

// Whether an engine was built from a model. Each check gives its objection, or nothing.
namespace layerscope::onnx {

struct NameCount {
  int known = 0, missing = 0;
  std::string_view first_missing;
};

NameCount count_names(const std::vector<LayerMentions>& mentions);
std::string object_to_names(const NameCount& count);
std::string object_to_shapes(const Dataflow& flow, const NameIndex& index, const std::vector<Layer*>& layers);
std::string object_to_gaps(const Dataflow& flow, const Placement& placement);

}  // namespace layerscope::onnx
