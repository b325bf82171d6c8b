#include "analyze/groups/repeated_modules.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

struct Branch {
  std::map<std::string, std::size_t> children;
  std::set<std::string_view> nodes;
  std::size_t shape = 0;  // equal for modules with the same insides
  std::string folded_name;
  std::int64_t repeats = 1;
};

// "0-2,5"
std::string as_spans(const std::map<std::int64_t, std::size_t>& numbers) {
  std::vector<std::string> spans;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = first;
    while (std::next(last) != numbers.end() && std::next(last)->first == last->first + 1) ++last;
    spans.push_back(first == last ? std::to_string(first->first)
                                  : formatted("{}-{}", first->first, last->first));
    first = std::next(last);
  }
  return join(spans, ",");
}

void find_shapes(std::vector<Branch>& tree) {
  std::map<std::string, std::size_t> shapes;
  for (auto branch = tree.rbegin(); branch != tree.rend(); ++branch) {
    std::string inside;
    for (const auto& [name, child] : branch->children)
      inside += formatted("{}/{}/", name, tree[child].children.empty() ? 0 : tree[child].shape);
    if (branch->children.empty()) {
      for (const std::string_view node : branch->nodes) inside += formatted("/{}", node);
    }
    branch->shape = shapes.try_emplace(inside, shapes.size() + 1).first->second;
  }
}

void name_alike_children(std::vector<Branch>& tree, const Branch& parent) {
  std::map<std::pair<std::string_view, std::size_t>, std::map<std::int64_t, std::size_t>> alike;
  for (const auto& [name, child] : parent.children) {
    const std::string_view stem = std::string_view(name).substr(0, name.find_last_not_of("0123456789") + 1);
    const std::optional<std::int64_t> number = parse_integer(name.substr(stem.size()));
    // "layer_3" is one of a series, but "fc1" and "fc2" are two things.
    if (number && (stem.empty() || (stem.ends_with('_') && !tree[child].children.empty())))
      alike[{stem, tree[child].shape}][*number] = child;
  }
  for (const auto& [kind, members] : alike) {
    if (members.size() < 2) continue;
    const std::string name = formatted("{}[{}]", kind.first, as_spans(members));
    for (const auto& [number, child] : members) {
      tree[child].folded_name = name;
      tree[child].repeats = std::ssize(members);
    }
  }
}

}  // namespace

void fold_repeated_modules(const std::vector<ModulePath*>& paths,
                           const std::vector<std::string_view>& leaves) {
  std::vector<Branch> tree(1);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::size_t at = 0;
    for (const std::string& part : paths[i]->parts) {
      at = tree[at].children.try_emplace(part, tree.size()).first->second;
      if (at == tree.size()) tree.emplace_back();
    }
    tree[at].nodes.insert(leaves[i]);
  }
  find_shapes(tree);
  for (const Branch& parent : tree) name_alike_children(tree, parent);
  for (ModulePath* const path : paths) {
    std::size_t at = 0;
    for (std::string& part : path->parts) {
      at = tree[at].children.at(part);
      if (!tree[at].folded_name.empty()) part = tree[at].folded_name;
      path->repeats.push_back(tree[at].repeats);
    }
  }
}

}  // namespace layerscope
