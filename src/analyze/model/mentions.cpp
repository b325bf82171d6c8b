#include "analyze/model/mentions.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope::onnx {
namespace {

constexpr std::size_t kLongestName = 4'096;
constexpr std::size_t kMostWords = 256;

void scan_name(std::string_view name, const NameIndex& index, LayerMentions& mentions) {
  const NameParts parts = split_layer_name(
      name, mentions.compiled, [&](std::string_view text) { return index.exact(text).has_value(); });
  mentions.range_at = parts.range_at;
  for (const std::string_view piece : parts.pieces) {
    mentions.items.push_back(index.resolve(piece));
    if (piece.starts_with("(Unnamed Layer* ")) mentions.words.push_back(before(after(piece, ") ["), "]"));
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

}  // namespace

bool take_word(std::vector<std::string_view>& words, const SourceNode& node) {
  const Operator op = operator_of(node);
  std::vector<std::string_view> beginnings = split_words(op.words);
  if (op.pattern == Pattern::kPointwise || beginnings.empty())
    beginnings.push_back(standard_op(node).substr(0, 3));
  const bool unnamed = node.name.starts_with("node_of_");
  const auto word = std::ranges::find_if(words, [&](std::string_view candidate) {
    if (candidate.size() > 4)
      return unnamed && (candidate == name_of(op.operation) ||
                         (candidate == "MatrixMultiply" && name_of(op.operation) == "MatMul"));
    return std::ranges::any_of(beginnings, [&](std::string_view beginning) {
      return !beginning.empty() && (candidate.starts_with(beginning) ||
                                    (candidate.size() == 3 && beginning.starts_with(candidate)));
    });
  });
  if (word == words.end()) return false;
  words.erase(word);
  return true;
}

LayerMentions mentions_of(const Layer& layer, const NameIndex& index) {
  LayerMentions mentions;
  if (!layer.decode_name) {
    for (const std::string& source : layer.sources) {
      if (const std::optional<Mention> found = index.exact(source)) mentions.items.push_back(*found);
    }
    return mentions;
  }
  if (layer.role == Role::kSync || (layer.role == Role::kReformat && !contains(layer.name, " copy")))
    return mentions;
  std::string_view name = layer.name;
  mentions.compiled = !index.exact(name) && (consume_compiler_step(name) || is_generated_kernel(name));
  for (const std::string_view item : metadata_items(layer.detail.metadata))
    mentions.items.push_back(resolve_listed(item, index));
  mentions.listed = !mentions.items.empty();
  if (mentions.listed) return mentions;
  if (const std::size_t mark = name.rfind(" [profile ");
      mark != std::string_view::npos && name.ends_with(']')) {
    name = name.substr(0, mark);
  }
  if (mentions.compiled && !index.exact(name)) mentions.words = generated_words(name);
  if (mentions.words.empty()) scan_name(name, index, mentions);
  if (mentions.words.size() > kMostWords) mentions.words.resize(kMostWords);
  return mentions;
}

}  // namespace layerscope::onnx
