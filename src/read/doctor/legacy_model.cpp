#include "read/doctor/deployed_files.hpp"

#include <array>

#include "base/lists.hpp"
#include "base/strings.hpp"
#include "read/lines.hpp"
#include "read/protobuf/wire.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kLegacyNamesKept = 64;

// From the Caffe parser's table of layer types in TensorRT 8, and the four that it maps to NVIDIA's plugins.
constexpr auto kCaffeParserLayers = std::to_array<std::string_view>({
    "AbsVal",        "BatchNorm", "BNLL",    "Clip",    "Concat",          "Convolution",  "Crop",
    "Deconvolution", "Dropout",   "Eltwise", "ELU",     "Flatten",         "InnerProduct", "Input",
    "LRN",           "Permute",   "Pooling", "Power",   "PReLU",           "Reduction",    "ReLU",
    "Reshape",       "Scale",     "Sigmoid", "Softmax", "SoftmaxWithLoss", "TanH",         "DetectionOutput",
    "Normalize",     "PriorBox",  "RPROI",
});

void note_name(std::vector<std::string>& names, std::string_view name) {
  if (names.size() < kLegacyNamesKept && !is_among(names, name)) names.emplace_back(name);
}

// The converter writes an operator that UFF lacks as its TensorFlow name behind an underscore.
void note_uff_node(std::string_view id, std::string_view operation, std::string_view input,
                   LegacyModel& model) {
  if (operation == "Input") note_name(model.inputs, id);
  if (operation == "MarkOutput") note_name(model.outputs, input);
  if (consume(operation, "_")) note_name(model.foreign_operators, operation);
}

// MetaGraph: 4 graphs. Graph: 2 nodes. Node: 1 id, 2 inputs, 3 operation.
void read_binary_uff(const Input& input, LegacyModel& model) {
  const std::string bytes = input.read_all();
  try {
    for_each_field(bytes, [&](const Field& graph) {
      for_each_field(graph.tag == 4 ? graph.bytes : "", [&](const Field& node) {
        if (node.tag == 2)
          note_uff_node(field_bytes(node.bytes, 1), field_bytes(node.bytes, 3), field_bytes(node.bytes, 2),
                        model);
      });
    });
  } catch (const Malformed&) {
    input.warn("the UFF file is cut short or damaged, so some operators may be missed");
  }
}

std::string_view quoted_after(std::string_view line, std::string_view key) {
  const std::string_view rest = trim(after(line, key));
  return rest.starts_with('"') || rest.starts_with('\'') ? before(rest.substr(1), rest.substr(0, 1)) : "";
}

void read_text_uff(const Input& input, LegacyModel& model) {
  std::string id, last_input;
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    if (contains(line.text, "id:")) id = quoted_after(line.text, "id:");
    if (contains(line.text, "inputs:")) last_input = quoted_after(line.text, "inputs:");
    note_uff_node(id, quoted_after(line.text, "operation:"), last_input, model);
  }
}

// Only a "type" directly inside a layer counts: fillers and parameters have types too.
void read_prototxt(const Input& input, LegacyModel& model) {
  std::int64_t depth = 0;
  LineReader lines(input);
  for (Line line; lines.next(line);) {
    const std::string_view code = before(line.text, "#");
    for (std::size_t at = 0; at < code.size(); ++at) {
      if (code[at] == '{') ++depth;
      if (code[at] == '}') --depth;
      if (depth != 1 || !code.substr(at).starts_with("type:")) continue;
      const std::string_view type = quoted_after(code.substr(at, 100), "type:");
      const bool known = is_among(kCaffeParserLayers, type);
      if (!type.empty() && !known) note_name(model.foreign_operators, type);
    }
  }
}

// A log may quote such a file, so it must also start like one.
bool is_prototxt(std::string_view head) {
  for (head = trim(head); head.starts_with('#');) head = trim(after(head, "\n"));
  const bool starts = head.starts_with("name:") || head.starts_with("input") || head.starts_with("layer");
  return starts && contains(head, "layer") && contains(head, "top:") && contains(head, "type:") &&
         contains(head, "{");
}

}  // namespace

std::optional<LegacyModel> read_legacy_model(const Input& input) {
  const std::string_view head = input.head();
  LegacyModel model;
  model.path = input.name();
  if (head.starts_with("\x08\x01\x10\x01")) {  // version 1, core descriptor 1
    read_binary_uff(input, model);
  } else if (head.starts_with("version:") && contains(head, "descriptor_core_version:")) {
    read_text_uff(input, model);
  } else if (input.is_text() && is_prototxt(head)) {
    model.caffe = true;
    read_prototxt(input, model);
  } else if (!input.is_text() && (head.starts_with('\n') || head.starts_with("\xA2\x06")) &&
             (input.name().ends_with(".caffemodel") || (contains(head,
                                                                 "\x12\x0B"
                                                                 "Convolution") &&
                                                        contains(head, "\xA2\x06")))) {
    model.caffe = true;  // the weights; the prototxt says what is deployed
  } else {
    return std::nullopt;
  }
  return model;
}

}  // namespace layerscope
