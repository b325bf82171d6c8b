#include "analyze/model/name_index.hpp"

#include "tensorrt/layer_names.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope::onnx {

NameIndex::NameIndex(const SourceGraph& model) : model_(model) {
  const auto add_spelling = [&](std::string_view name) { respelled_.emplace(compiler_spelling(name), name); };
  for (int id = 0; id < std::ssize(model.nodes); ++id) {
    const SourceNode& node = model.nodes[id];
    if (node.is_call) functions_[node.op] = id;
    nodes_[node.name].push_back(id);
    add_spelling(node.name);
    if (node.local_name.empty() || node.is_call) continue;
    nodes_[node.local_name].push_back(id);
    add_spelling(node.local_name);
  }
  for (int id = 0; id < std::ssize(model.tensors); ++id) {
    tensors_.emplace(model.tensors[id].name, id);
    if (model.tensors[id].stored) add_spelling(model.tensors[id].name);
  }
}

int NameIndex::tensor(std::string_view name) const {
  const auto found = tensors_.find(name);
  return found == tensors_.end() ? kAbsent : found->second;
}

std::optional<Mention> NameIndex::exact(std::string_view name) const {
  if (const auto found = nodes_.find(name); found != nodes_.end()) {
    return Mention{Mention::Of::kNode, &found->second, tensor(name), name};
  }
  if (tensor(name) == kAbsent) return std::nullopt;
  return Mention{Mention::Of::kTensor, nullptr, tensor(name), name};
}

std::optional<Mention> NameIndex::spelled_any_way(std::string_view name) const {
  if (const std::optional<Mention> found = exact(name)) return found;
  const auto original = respelled_.find(compiler_spelling(name));
  return original == respelled_.end() ? std::nullopt : exact(original->second);
}

Mention NameIndex::resolve(std::string_view name) const {
  constexpr int kMostAffixes = 5;
  std::string_view core = name;
  Mention::Of meaning = Mention::Of::kNode;
  bool numbered = false;
  for (int round = 0; round < kMostAffixes; ++round) {
    if (std::optional<Mention> found = spelled_any_way(core)) {
      // TensorRT numbers the second and later layers of one name, which is no doubt if the name repeats.
      if (numbered && (found->nodes == nullptr || found->nodes->size() == 1))
        meaning = Mention::Of::kNumbered;
      if (found->nodes != nullptr) found->of = meaning;
      found->text = name;
      return *found;
    }
    if (const std::optional<Affix> affix = consume_affix(core, false)) {
      if (*affix == Affix::kOfHelper) meaning = Mention::Of::kHelper;
      continue;
    }
    if (numbered || !consume_numbered(core, "_")) break;
    numbered = true;
  }
  return {is_internal_name(name) ? Mention::Of::kInternal : Mention::Of::kMissing, nullptr, kAbsent, name};
}

Mention NameIndex::resolve_lowered(std::string_view name) const {
  constexpr int kMostSuffixWords = 4;
  std::string_view core = name;
  for (int round = 0; round <= kMostSuffixWords; ++round) {
    if (const std::optional<Mention> found = spelled_any_way(core); found && found->nodes != nullptr)
      return *found;
    const std::size_t cut = core.rfind('_');
    if (cut == std::string_view::npos || contains(core.substr(cut), "/")) break;
    core = core.substr(0, cut);
  }
  return resolve(name);
}

bool NameIndex::is_product(int node) const { return is_heavy(operator_of(model_.nodes[node]).pattern); }

}  // namespace layerscope::onnx
