// One roll-up serves every grouping: each layer's time is cut into labelled parts that add up to it.
#include "analyze/groups/groups.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "analyze/groups/module_paths.hpp"
#include "base/format.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

struct LayerPart {
  std::string label;
  double share = 1;
  Basis basis = Basis::kMeasured;
};
using Divide = std::function<std::vector<LayerPart>(const Layer&)>;

// A layer that falls wholly into one group is no estimate, however its sources share it.
std::vector<LayerPart> merged(std::vector<LayerPart> parts) {
  if (parts.size() < 2) return parts;
  std::vector<LayerPart> unique;
  std::unordered_map<std::string, std::size_t> places;
  for (LayerPart& part : parts) {
    const auto [place, fresh] = places.try_emplace(part.label, unique.size());
    fresh ? unique.push_back(std::move(part)) : static_cast<void>(unique[place->second].share += part.share);
  }
  if (unique.size() == 1) unique.front() = {unique.front().label};
  return unique;
}

std::vector<Group> roll_up(const LayerList& profile, const Divide& divide) {
  std::vector<Group> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (const Layer& layer : profile.layers) {
    for (const LayerPart& part : merged(divide(layer))) {
      const auto [place, fresh] = places.try_emplace(part.label, groups.size());
      Group& group = fresh ? groups.emplace_back(Group{.name = part.label}) : groups[place->second];
      group.layers.push_back(static_cast<int>(&layer - profile.layers.data()));
      if (!layer.mean_ms) continue;
      group.mean_ms = group.mean_ms.value_or(0) + (*layer.mean_ms * part.share);
      group.basis = std::max({group.basis, layer.basis, part.basis});
    }
  }
  return groups;
}

std::string sourceless_label(const Layer& layer) {
  if (layer.role == Role::kReformat) return "(reformats and copies)";
  if (layer.role == Role::kSync) return "(synchronisation)";
  return "(no source node)";
}

std::vector<LayerPart> source_parts(const Layer& layer) {
  if (layer.sources.empty()) return {{sourceless_label(layer)}};
  if (layer.sources.size() == 1) return {{layer.sources.front()}};
  const bool known = layer.source_shares.size() == layer.sources.size();
  std::vector<double> weights = layer.source_shares;
  if (!known) {
    weights.clear();
    for (const std::string& source : layer.sources)
      weights.push_back(typical_weight(guess_operation(source)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<LayerPart> parts;
  parts.reserve(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double share = total > 0 ? weights[i] / total : 1.0 / static_cast<double>(weights.size());
    parts.push_back({layer.sources[i], share, known ? layer.source_basis : Basis::kEstimated});
  }
  return parts;
}

// Nothing is known of the nodes between a foreign node's two ends, so its time stays whole.
std::vector<LayerPart> parts_by_source(const Layer& layer) {
  return layer.opaque ? std::vector<LayerPart>{{layer.name}} : source_parts(layer);
}

std::vector<LayerPart> parts_by_kernel(const Layer& layer) {
  double total = 0;
  for (const LayerKernel& kernel : layer.kernels) total += kernel.mean_ms;
  if (total <= 0) return {{layer.detail.tactic.empty() ? "(no kernel known)" : layer.detail.tactic}};
  std::vector<LayerPart> parts;
  parts.reserve(layer.kernels.size());
  for (const LayerKernel& kernel : layer.kernels) parts.push_back({kernel.name, kernel.mean_ms / total});
  return parts;
}

std::vector<LayerPart> parts_by_type(const Layer& layer) {
  if (!layer.type.empty()) {
    const std::string_view known = name_of(operation_of(layer));  // a framework has names of its own
    return {{known.empty() ? layer.type : std::string(known)}};
  }
  Operation heaviest = Operation::kUnknown;
  for (const std::string& source : layer.sources) {
    const Operation operation = guess_operation(source);
    if (operation != Operation::kUnknown &&
        (heaviest == Operation::kUnknown || typical_weight(operation) > typical_weight(heaviest)))
      heaviest = operation;
  }
  if (heaviest == Operation::kUnknown) return {{"(unknown)"}};
  return {{std::string(name_of(heaviest)), 1, Basis::kEstimated}};
}

std::vector<LayerPart> whole_as(const std::string& label) { return {{label.empty() ? "(unknown)" : label}}; }

// The modules of every layer's parts, with depth counted below the root that they all share.
class ModuleParts {
 public:
  explicit ModuleParts(const LayerList& profile) : first_layer_(profile.layers.data()) {
    const ModulePaths finder(profile);
    for (const Layer& layer : profile.layers) {
      auto& paths = paths_.emplace_back(finder.of(layer));
      parts_.push_back(source_parts(layer));
      if (layer.opaque && !paths.empty()) keep_common_part(paths);
    }
    find_shared_root();
  }

  [[nodiscard]] int deepest() const { return static_cast<int>(std::max(deepest_, root_ + 1) - root_); }

  [[nodiscard]] std::vector<LayerPart> at_depth(const Layer& layer, int depth) const {
    const auto id = static_cast<std::size_t>(&layer - first_layer_);
    std::vector<LayerPart> parts = parts_[id];
    for (std::size_t i = 0; i < paths_[id].size(); ++i) {
      const ModulePath& path = paths_[id][i];
      parts[i].label = path.parts.empty() ? (layer.opaque ? "(foreign nodes across modules)" : "(no module)")
                                          : name_at(path, root_ + static_cast<std::size_t>(depth));
    }
    return parts;
  }

  // For each module at this depth, its parent's name and its own last part.
  [[nodiscard]] std::unordered_map<std::string, std::pair<std::string, std::string>> children_at(
      int depth) const {
    std::unordered_map<std::string, std::pair<std::string, std::string>> children;
    const std::size_t length = root_ + static_cast<std::size_t>(depth);
    for (const auto& paths : paths_) {
      for (const ModulePath& path : paths) {
        if (path.parts.size() >= length)
          children.try_emplace(name_at(path, length), name_at(path, length - 1), path.parts[length - 1]);
      }
    }
    return children;
  }

 private:
  static std::string name_at(const ModulePath& path, std::size_t length) {
    std::string name;
    for (std::size_t i = 0; i < length && i < path.parts.size(); ++i)
      name += i == 0 ? path.parts[i] : path.separator + path.parts[i];
    return name;
  }

  static void cut_to_common(std::vector<std::string>& common, const std::vector<std::string>& other) {
    common.erase(std::mismatch(common.begin(), common.end(), other.begin(), other.end()).first, common.end());
  }

  static void keep_common_part(std::vector<ModulePath>& paths) {
    ModulePath common = paths.front();
    for (const ModulePath& path : paths) cut_to_common(common.parts, path.parts);
    std::ranges::fill(paths, common);
  }

  void find_shared_root() {
    const ModulePath* longest = nullptr;
    for (const auto& paths : paths_) {
      for (const ModulePath& path : paths) {
        if (longest == nullptr || path.parts.size() > longest->parts.size()) longest = &path;
      }
    }
    if (longest == nullptr || longest->parts.empty()) return;
    deepest_ = longest->parts.size();
    root_ = deepest_ - 1;
    for (const auto& paths : paths_) {
      for (const ModulePath& path : paths) {
        const auto differs =
            std::mismatch(path.parts.begin(), path.parts.end(), longest->parts.begin()).first;
        if (differs != path.parts.end())
          root_ = std::min(root_, static_cast<std::size_t>(differs - path.parts.begin()));
      }
    }
  }

  const Layer* first_layer_;
  std::vector<std::vector<ModulePath>> paths_;
  std::vector<std::vector<LayerPart>> parts_;
  std::size_t root_ = 0, deepest_ = 0;
};

std::vector<Group> slowest_first(std::vector<Group> groups) {
  std::ranges::stable_sort(groups, [](const Group& a, const Group& b) { return a.mean_ms > b.mean_ms; });
  return groups;
}

std::vector<Group> module_groups(const LayerList& profile, const ModuleParts& modules, int depth) {
  return roll_up(profile, [&](const Layer& layer) { return modules.at_depth(layer, depth); });
}

std::vector<Group> groups_by(const LayerList& profile, GroupBy by, int depth) {
  if (by == GroupBy::kSource) return roll_up(profile, parts_by_source);
  if (by == GroupBy::kModule) return module_groups(profile, ModuleParts(profile), depth);
  if (by == GroupBy::kType) return roll_up(profile, parts_by_type);
  if (by == GroupBy::kKernel) return roll_up(profile, parts_by_kernel);
  if (by == GroupBy::kPrecision)
    return roll_up(profile, [](const Layer& layer) { return whole_as(layer.precision); });
  if (by == GroupBy::kTactic)
    return roll_up(profile, [](const Layer& layer) { return whole_as(layer.detail.tactic); });
  std::vector<Group> groups;
  groups.reserve(profile.layers.size());
  for (const Layer& layer : profile.layers)
    groups.push_back({layer.name, layer.mean_ms, layer.basis, {static_cast<int>(groups.size())}});
  return groups;
}

}  // namespace

Grouping group_layers(const LayerList& profile, GroupBy by, int depth) {
  return {std::string(name_of(by)), slowest_first(groups_by(profile, by, depth))};
}

std::vector<Module> module_tree(const LayerList& profile) {
  const ModuleParts parts(profile);
  std::vector<Module> found;
  std::unordered_map<std::string, std::vector<std::size_t>> children;  // by the parent's name
  std::vector<std::size_t> pending;
  for (int depth = 1; depth <= parts.deepest(); ++depth) {
    const auto family = parts.children_at(depth);
    for (Group& group : slowest_first(module_groups(profile, parts, depth))) {
      const auto member = family.find(group.name);
      if (depth > 1 && member == family.end()) continue;  // a shallower module's own time
      (depth == 1 ? pending : children[formatted("{} {}", depth - 1, member->second.first)])
          .push_back(found.size());
      const std::string label = depth == 1 ? group.name : member->second.second;
      found.push_back({group.name, label, -1, depth, group.mean_ms, group.basis, std::move(group.layers)});
    }
  }
  std::vector<Module> tree;
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    const Module& module = tree.emplace_back(std::move(found[pending.back()]));
    pending.pop_back();
    const auto& own = children[formatted("{} {}", module.depth, module.name)];
    for (const std::size_t child : own) found[child].parent = static_cast<int>(tree.size() - 1);
    pending.insert(pending.end(), own.rbegin(), own.rend());
  }
  return tree;
}

}  // namespace layerscope
