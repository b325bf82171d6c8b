#include "analyze/model/mentions.hpp"

#include <algorithm>

#include "analyze/layers/working_kernel.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/kernel_names.hpp"
#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope::onnx {
namespace {

constexpr std::size_t kLongestName = 4'096;
constexpr std::size_t kMostTypes = 256;

void scan_name(std::string_view name, const NameIndex& index, LayerMentions& mentions) {
  const NameParts parts = split_layer_name(
      name, mentions.compiled, [&](std::string_view text) { return index.exact(text).has_value(); });
  mentions.range_at = parts.range_at;
  for (const std::string_view piece : parts.pieces) {
    mentions.items.push_back(index.resolve(piece));
    if (piece.starts_with("(Unnamed Layer* "))
      mentions.unnamed_types.push_back(before(after(piece, ") ["), "]"));
  }
}

// "conv | call (Block) | branch (then_branch)" is the node conv, then what is around it from the inside out.
Mention resolve_listed(std::string_view item, const NameIndex& index) {
  if (const std::optional<Mention> whole = index.exact(item)) return *whole;
  const std::vector<std::string_view> parts = split(item.substr(0, kLongestName), " | ");
  if (parts.empty()) return {Mention::Of::kInternal, nullptr, kAbsent, item};
  std::string path(parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::size_t bracket = parts[i].rfind(" (");
    if (bracket == std::string_view::npos || !index.is_function(before(parts[i].substr(bracket + 2), ")")))
      continue;
    path = formatted("{}{}{}", parts[i].substr(0, bracket), path.starts_with('/') ? "" : "/", path);
  }
  Mention mention = index.exact(path).value_or(index.resolve(parts[0]));
  mention.text = parts[0];
  return mention;
}

bool take_listed(const Layer& layer, const NameIndex& index, LayerMentions& mentions) {
  for (const std::string_view item : metadata_items(layer.detail.metadata)) {
    const bool borrowed = is_borrowed(layer, std::string(before(item, " | ")));
    (borrowed ? mentions.borrowed : mentions.items).push_back(resolve_listed(item, index));
    mentions.listed = true;
  }
  return mentions.listed;
}

// Describes a library's kernel by the operation names that TensorRT's compiler uses.
std::vector<Word> words_of_kernel(const Layer& layer, std::string_view kernel) {
  using enum Word;
  if (std::vector<Word> words = generated_words(kernel); !words.empty()) return words;
  if (finishes_a_product(kernel)) return {kMove};
  switch (layer.type == "Copy" ? Operation::kCopy : kernel_operation(kernel)) {
    case Operation::kAttention:
      return {kAttention};
    case Operation::kMatMul:
      return {kProduct};
    case Operation::kConvolution:
    case Operation::kDeconvolution:
      return {kConvolution};
    case Operation::kSoftmax:
      return {kExp, kSum};
    case Operation::kPooling:
      return {kPool};
    case Operation::kResize:
      return {kResize};
    case Operation::kTopK:
      return {kTop};
    case Operation::kCopy:
      return {kMove};
    default:
      return {};
  }
}

void scan_range(std::string_view text, const NameIndex& index, LayerMentions& mentions) {
  for (const RangePiece& piece : split_compiled_range(text)) {
    Mention mention = index.resolve_lowered(piece.text);
    if (mention.nodes != nullptr && piece.is_helper && index.is_product(mention.nodes->front()))
      mention.of = Mention::Of::kHelper;
    mentions.items.push_back(mention);
  }
}

}  // namespace

bool take_type(std::vector<std::string_view>& types, const SourceNode& node) {
  const std::string_view own = name_of(operator_of(node).operation);
  const auto type = std::ranges::find(types, own == "MatMul" ? "MatrixMultiply" : own);
  if (!node.name.starts_with("node_of_") || type == types.end()) return false;
  types.erase(type);
  return true;
}

LayerMentions mentions_of(const Layer& layer, const NameIndex& index, bool among_kernels) {
  LayerMentions mentions;
  if (layer.is_step || (among_kernels && layer.role == Role::kCompute && layer.sources.empty())) {
    mentions.compiled = true;
    if (take_listed(layer, index, mentions)) return mentions;
    mentions.words = words_of_kernel(layer, layer.name);
    scan_range(layer.detail.range, index, mentions);
    if (layer.placed_by == PlacedBy::kName) mentions.items.push_back(index.resolve(layer.sources.front()));
    return mentions;
  }
  if (!layer.decode_name) {
    for (const std::string& source : layer.sources) {
      if (const std::optional<Mention> found = index.exact(source)) mentions.items.push_back(*found);
    }
    return mentions;
  }
  if (layer.role == Role::kSync || layer.role == Role::kOther ||
      (layer.role == Role::kReformat && !contains(layer.name, " copy")))
    return mentions;
  std::string_view name = layer.name;
  mentions.compiled = !index.exact(name) && (consume_compiler_step(name) || is_generated_kernel(name));
  if (take_listed(layer, index, mentions)) return mentions;
  if (const std::size_t mark = name.rfind(" [profile ");
      mark != std::string_view::npos && name.ends_with(']')) {
    name = name.substr(0, mark);
  }
  if (mentions.compiled && !index.exact(name)) mentions.words = generated_words(name);
  if (mentions.words.empty()) scan_name(name, index, mentions);
  if (mentions.compiled && mentions.words.empty())
    mentions.words = words_of_kernel(layer, main_kernel(layer));
  if (mentions.unnamed_types.size() > kMostTypes) mentions.unnamed_types.resize(kMostTypes);
  return mentions;
}

}  // namespace layerscope::onnx
