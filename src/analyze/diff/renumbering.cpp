#include "analyze/diff/renumbering.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/strings.hpp"

namespace layerscope {
namespace {

// The convolutions and matrix multiplications, which no builder folds away, each with its layer's weights.
using Products = std::unordered_map<std::string_view, std::size_t>;

Products products_of(const Outline& outline, Naming naming) {
  Products products;
  for (const OutlineLayer& one : outline) {
    const bool alone = multiplies_matrices(one.kind) && count_products(one.counts) == 1;
    for (const OutlineNode& node : one.nodes) {
      if (node.naming != naming || !multiplies_matrices(node.kind)) continue;
      std::size_t& weights = products[node.name];
      if (alone && weights == 0) weights = one.weights;
    }
  }
  return products;
}

// The operator at each number. Empty if numbers recur, and so count each operator apart.
std::unordered_map<std::string_view, std::string_view> operators_by_number(const Outline& outline,
                                                                           Naming naming) {
  std::unordered_map<std::string_view, std::string_view> operators;
  for (const OutlineLayer& one : outline) {
    for (const OutlineNode& node : one.nodes) {
      if (node.naming != naming) continue;
      const std::string_view name = node.name;
      const bool unnamed = naming == Naming::kUnnamed;
      const std::string_view number =
          unnamed ? before(after(name, "(Unnamed Layer* "), ")") : after(name, "_");
      const std::string_view operation = unnamed ? before(after(name, ") ["), "]") : before(name, "_");
      if (!all_digits(number) || operation.starts_with("onnx::")) continue;
      if (operators.try_emplace(number, operation).first->second != operation) return {};
    }
  }
  return operators;
}

bool numbers_clash(const Outline& first, const Outline& second, Naming naming) {
  const auto ours = operators_by_number(first, naming), theirs = operators_by_number(second, naming);
  return std::ranges::any_of(ours, [&theirs](const auto& entry) {
    const auto found = theirs.find(entry.first);
    return found != theirs.end() && found->second != entry.second;
  });
}

}  // namespace

bool was_renumbered(const Outline& first, const Outline& second, Naming naming) {
  if (naming == Naming::kFixed) return false;
  const Products ours = products_of(first, naming), theirs = products_of(second, naming);
  std::size_t shared = 0;
  std::vector<std::size_t> our_conflicts, their_conflicts;
  for (const auto& [name, weights] : ours) {
    const auto found = theirs.find(name);
    if (found == theirs.end()) continue;
    ++shared;
    if (weights == 0 || found->second == 0 || weights == found->second) continue;
    our_conflicts.push_back(weights);
    their_conflicts.push_back(found->second);
  }
  if (!our_conflicts.empty()) {
    // The same names with other weights is a pruned or widened model, unless they only changed places.
    std::ranges::sort(our_conflicts);
    std::ranges::sort(their_conflicts);
    if (shared < std::max(ours.size(), theirs.size()) || our_conflicts == their_conflicts) return true;
  }
  if (naming == Naming::kIndexed) return false;
  // Names missing from one run alone may be hidden in a DLA or compiler region.
  return shared < std::min(ours.size(), theirs.size()) || numbers_clash(first, second, naming);
}

}  // namespace layerscope
