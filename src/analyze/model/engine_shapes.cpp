#include "analyze/model/engine_shapes.hpp"

#include <map>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope::onnx {
namespace {

std::string_view unquoted(std::string_view text) {
  const std::size_t first = text.find_first_not_of("'\"");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of("'\"") - first + 1);
}

// "a:1x3x224x224,'b:0':1x8"
void add_listed_shapes(std::string_view list, const NameIndex& index, ShapeHints& hints) {
  for (const std::string_view entry : split(list, ",")) {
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

void add_flag_shapes(std::string_view command, std::string_view flag, const NameIndex& index,
                     ShapeHints& hints) {
  add_listed_shapes(before(after(command, flag), " "), index, hints);
}

bool fits_input(const SourceGraph& model, int tensor, const Shape& shape) {
  const std::optional<Shape>& declared = model.tensors[tensor].shape;
  const auto agree = [](std::int64_t own, std::int64_t given) { return own < 0 || own == given; };
  return is_among(model.inputs, tensor) &&
         std::ranges::all_of(shape, [](std::int64_t size) { return size > 0; }) &&
         (!declared || std::ranges::equal(*declared, shape, agree));
}

// An input that holds a shape may be listed with its values, which do not fit it.
void add_run_shapes(const LayerList& profile, const NameIndex& index, ShapeHints& hints) {
  ShapeHints ran;
  for (const auto& [name, shape] : profile.run.input_shapes)
    add_listed_shapes(formatted("{}:{}", name, shape), index, ran);
  std::erase_if(ran, [&](const auto& one) { return !fits_input(*profile.model, one.first, one.second); });
  hints.merge(ran);
}

void add_asked_shapes(const SourceGraph& model, const std::vector<std::string>& lists, const NameIndex& index,
                      ShapeHints& hints) {
  for (const std::string& list : lists) {
    for (const std::string_view entry : split(list, ",")) {
      ShapeHints one;
      add_listed_shapes(entry, index, one);
      if (one.empty() || !fits_input(model, one.begin()->first, one.begin()->second)) {
        throw Error(model.path, "", formatted("--shapes {} fits none of its inputs", quoted_name(entry)),
                    "Give an input's name and all of its sizes, as in images:1x3x224x224");
      }
      hints.merge(one);
    }
  }
}

void add_layer_shapes(const LayerList& profile, const NameIndex& index, ShapeHints& hints) {
  for (const Layer& layer : profile.layers) {
    for (const auto* tensors : {&layer.detail.inputs, &layer.detail.outputs}) {
      for (const Tensor& tensor : *tensors) {
        const int id = index.tensor(tensor.name);
        if (id == kAbsent || !tensor.shape || !element_count(tensor)) continue;
        // A compiled region may list a view of an input, of another rank, under the input's own name.
        if (!is_among(profile.model->inputs, id) || fits_input(*profile.model, id, *tensor.shape))
          hints.emplace(id, *tensor.shape);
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

// Without an engine to contradict them, usual sizes are assumed for free dimensions.
void assume_usual_sizes(LayerList& profile, ShapeHints& hints) {
  std::vector<std::string> assumed;
  for (const int id : profile.model->inputs) {
    SourceTensor input = profile.model->tensors[id];
    if (hints.contains(id) && input.shape && hints[id].size() == input.shape->size()) {
      for (std::size_t axis = 0; axis < hints[id].size(); ++axis)
        (*input.shape)[axis] = (*input.shape)[axis] < 0 ? hints[id][axis] : (*input.shape)[axis];
    }
    if (!input.shape || element_count(input)) continue;
    hints[id] = typical_shape(input);
    assumed.push_back(formatted("{} is {}", quoted_name(input.name), shape_text(hints[id])));
  }
  if (!assumed.empty())
    profile.warnings.push_back(
        formatted("{} has dynamic inputs. The figures assume that {}; --shapes sets other sizes",
                  profile.model->path, join(assumed, " and ")));
}

}  // namespace

ShapeHints engine_shapes(LayerList& profile, const std::vector<std::string>& asked, const NameIndex& index) {
  const std::string& command = profile.run.command;
  ShapeHints hints;
  add_asked_shapes(*profile.model, asked, index, hints);
  add_flag_shapes(command, "--shapes=", index, hints);
  add_run_shapes(profile, index, hints);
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
  if (profile.layers.empty()) assume_usual_sizes(profile, hints);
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
