#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/layer.hpp"
#include "model/tensor.hpp"

namespace layerscope {

inline constexpr int kAbsent = -1;  // in place of a node's or a tensor's id

// A tensor as the file declares it. Weights are never read.
struct SourceTensor : Tensor {
  std::vector<std::string> dimension_names;  // "batch"; empty where a dimension has none
  // The elements of a small constant, such as a shape or a list of axes. NaN is an unknown element.
  std::optional<std::vector<double>> values;
  std::optional<bool> all_zero;  // of an integer scalar or vector, which may be a zero point
  int producer = kAbsent;
  int bound_to = kAbsent;  // of a loop body's input: the tensor that gives its first value
  bool sliced = false;     // a Scan gives the body one slice of `bound_to` at a time
  bool stored = false;     // an initializer, or the value of a Constant node
  bool undefined = false;  // read by a node, yet neither stored, produced nor an input
};

struct Attribute {
  std::string name;
  std::vector<double> numbers;  // one or many, integer or real
  std::string text;             // of a tensor: its type
};

struct SourceNode {
  // TensorRT's name for it: "node_of_OUTPUT" if it has none. Inside a local function, "CALL/NAME".
  std::string name;
  std::string local_name;            // inside a local function: NAME alone
  std::string op, domain;            // the standard domain is empty
  std::string module;                // "layer1/0/conv1", where the exporter recorded it apart from the name
  std::vector<int> inputs, outputs;  // kAbsent for an omitted one
  std::vector<Attribute> attributes;
  std::vector<std::vector<int>> body_outputs;  // of each subgraph; If has "then" first
  int parent = kAbsent;                        // the If, Loop, Scan or function call that holds it
  bool has_scopes = false;  // the exporter recorded its modules, so with none it is at the top level
  bool is_call = false;     // of a local function, whose nodes produce the outputs

  [[nodiscard]] const Attribute* attribute(std::string_view key) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == key) return &candidate;
    }
    return nullptr;
  }
  [[nodiscard]] int input(std::size_t index) const { return index < inputs.size() ? inputs[index] : kAbsent; }
  [[nodiscard]] int output(std::size_t index) const {
    return index < outputs.size() ? outputs[index] : kAbsent;
  }
};

// A file of weights that the model refers to.
struct ExternalData {
  std::string location;                       // relative to the model
  std::uint64_t needed_bytes = 0;             // the end of the last tensor in it, where the model tells
  std::optional<std::uint64_t> stored_bytes;  // null if the file is absent

  // Of the file, or of the folder that it is in, beside the model. Empty if it is elsewhere.
  [[nodiscard]] std::string first_name() const {
    const std::filesystem::path path = std::filesystem::path(location).lexically_normal();
    return path.empty() || path.is_absolute() || *path.begin() == ".." ? "" : path.begin()->string();
  }
};

// The user's own model, with subgraphs and local functions laid flat. An id is an index into its list.
struct SourceGraph {
  std::string path;
  std::string producer;  // "pytorch 2.5.1"
  std::int64_t opset = 0;
  std::vector<SourceNode> nodes;  // each after those that it reads from and those that it holds
  std::vector<SourceTensor> tensors;
  std::vector<int> inputs, outputs;  // initializers are not inputs
  std::vector<ExternalData> external_data;

  // The node that a tensor's value comes from, looking through loop bodies' inputs.
  [[nodiscard]] int origin_of(int tensor) const {
    while (tensor != kAbsent && tensors[tensor].bound_to != kAbsent) tensor = tensors[tensor].bound_to;
    return tensor == kAbsent ? kAbsent : tensors[tensor].producer;
  }
};

enum class NodeFate : std::uint8_t {
  kLayer,   // runs inside one or more layers
  kFolded,  // costs nothing at run time
  kUnknown,
};

enum class NodeReason : std::uint8_t {
  kNone,
  kNamed,
  kRange,
  kAligned,
  kNeighbour,  // why it is in a layer
  kBody,       // it is wherever the nodes that it holds are
  kConstant,
  kShape,
  kView,
  kMerged,
  kDuplicate,
  kUnused,  // why it is folded away
};
template <>
inline constexpr std::array kNamesOf<NodeReason>{"",          "named",  "range",     "aligned",
                                                 "neighbour", "body",   "constant",  "shape",
                                                 "view",      "merged", "duplicate", "unused"};

struct NodeJoin {
  NodeFate fate = NodeFate::kUnknown;
  NodeReason reason = NodeReason::kNone;
  std::vector<int> layers;
  std::optional<Shape> shape;  // of its first output, at the engine's input shapes
  std::optional<double> operations;
  std::optional<double> weights,
      bytes;  // the constants that it reads; all that it reads and writes, in the model's types
  std::optional<double> own_weights;  // less those that an earlier node reads too
  std::optional<double> mean_ms;      // its shares of its layers' times
  Basis basis = Basis::kMeasured;

  // It does work of its own, which could not be counted.
  [[nodiscard]] bool is_uncounted() const {
    return fate == NodeFate::kLayer && reason != NodeReason::kBody && !operations;
  }
};

// Two matrix multiplications with a softmax between them.
struct AttentionBlock {
  int scores = kAbsent, softmax = kAbsent, context = kAbsent;
  std::vector<int> between{};  // the other nodes on the way
  std::optional<std::int64_t> head_size{}, queries{}, keys{};
  bool gives_weights = false;  // they are an output of the model
};

// What became of each of the model's nodes in the engine.
struct ModelJoin {
  std::vector<NodeJoin> nodes;  // parallel to SourceGraph::nodes
  std::vector<Tensor> inputs;   // with the shapes that the work was estimated for
  std::vector<AttentionBlock> attention;
  std::vector<std::vector<int>> split_norms;  // the nodes of each norm that was exported in pieces

  // Nodes that are in a layer though nothing names them there.
  [[nodiscard]] std::int64_t guessed() const {
    return std::ranges::count_if(nodes, [](const NodeJoin& node) {
      return node.fate == NodeFate::kLayer &&
             (node.reason == NodeReason::kAligned || node.reason == NodeReason::kNeighbour);
    });
  }
  [[nodiscard]] std::int64_t count(NodeFate fate) const {
    return std::ranges::count_if(nodes, [&](const NodeJoin& node) { return node.fate == fate; });
  }
};

}  // namespace layerscope
