#include "analyze/model/engine_shapes.hpp"

#include <map>

#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

std::string_view unquoted(std::string_view text) {
  const std::size_t first = text.find_first_not_of("'\"");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of("'\"") - first + 1);
}

// "--shapes=a:1x3x224x224,'b:0':1x8"
void add_flag_shapes(std::string_view command, std::string_view flag, const NameIndex& index,
                     ShapeHints& hints) {
  for (const std::string_view entry : split(before(after(command, flag), " "), ",")) {
    const std::size_t colon = entry.rfind(':');
    const int tensor =
        colon == std::string_view::npos ? kAbsent : index.tensor(unquoted(entry.substr(0, colon)));
    if (tensor == kAbsent) continue;
    Shape shape;
    for (const std::string_view size : split(unquoted(entry.substr(colon + 1)), "x")) {
      shape.push_back(parse_integer(size).value_or(-1));
    }
    hints.emplace(tensor, std::move(shape));
  }
}

void add_layer_shapes(const LayerList& profile, const NameIndex& index, ShapeHints& hints) {
  for (const Layer& layer : profile.layers) {
    for (const auto* tensors : {&layer.detail.inputs, &layer.detail.outputs}) {
      for (const Tensor& tensor : *tensors) {
        const int id = index.tensor(tensor.name);
        if (id != kAbsent && tensor.shape && element_count(tensor)) hints.emplace(id, *tensor.shape);
      }
    }
  }
}

// Inputs that name a dimension alike have it alike.
void spread_named_dimensions(const SourceGraph& model, ShapeHints& hints) {
  std::map<std::string_view, std::int64_t> sizes;
  for (const int id : model.inputs) {
    const std::vector<std::string>& names = model.tensors[id].dimension_names;
    const auto hint = hints.find(id);
    if (hint == hints.end() || hint->second.size() != names.size()) continue;
    for (std::size_t i = 0; i < names.size(); ++i) sizes.emplace(names[i], hint->second[i]);
  }
  sizes.erase("");
  for (const int id : model.inputs) {
    Shape shape;
    for (const std::string& name : model.tensors[id].dimension_names)
      shape.push_back(sizes.contains(name) ? sizes[name] : -1);
    if (model.tensors[id].shape) hints.emplace(id, std::move(shape));
  }
}

}  // namespace

ShapeHints engine_shapes(const LayerList& profile, const NameIndex& index) {
  const std::string& command = profile.run.command;
  ShapeHints hints;
  add_flag_shapes(command, "--shapes=", index, hints);
  add_layer_shapes(profile, index, hints);
  add_flag_shapes(command, "--optShapes=", index, hints);
  if (contains(command, "trtexec") && contains(command, "--onnx=") && !contains_nocase(command, "shapes=")) {
    // With no shape flags, trtexec builds and runs with 1 in every free dimension.
    for (const int id : profile.model->inputs) {
      if (const std::optional<Shape>& shape = profile.model->tensors[id].shape)
        hints.emplace(id, Shape(shape->size(), 1));
    }
  }
  spread_named_dimensions(*profile.model, hints);
  return hints;
}

Shape typical_shape(const SourceTensor& input) {
  constexpr std::int64_t kSequence = 128;
  constexpr std::int64_t kImageSide = 224;
  constexpr std::int64_t kColours = 3;
  Shape shape = input.shape.value_or(Shape{});
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] >= 0) continue;
    const std::string name = i < input.dimension_names.size() ? to_lower(input.dimension_names[i]) : "";
    const bool sequence = contains(name, "seq") || contains(name, "len") || contains(name, "time");
    shape[i] = shape.size() == 4 && !sequence ? kImageSide : kSequence;
    if (contains(name, "chan")) shape[i] = kColours;
    if (contains(name, "batch") || (i == 0 && !sequence)) shape[i] = 1;
  }
  return shape;
}

}  // namespace layerscope::onnx
