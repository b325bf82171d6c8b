#include "analyze/groups/groups.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "analyze/groups/module_paths.hpp"
#include "analyze/groups/repeated_modules.hpp"
#include "analyze/groups/roll_up.hpp"
#include "analyze/layers/layer_kinds.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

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
  const Operation heaviest = guessed_operation(layer);
  if (heaviest == Operation::kUnknown) return {{"(unknown)"}};
  return {{std::string(name_of(heaviest)), 1, Basis::kEstimated}};
}

std::vector<LayerPart> whole_as(const std::string& label) { return {{label.empty() ? "(unknown)" : label}}; }

// The modules of every layer's parts, with depth counted below the root that they all share.
class ModuleParts {
 public:
  ModuleParts(const Breakdown& profile, bool fold) : rows_(timed_rows(profile, true)) {
    const ModulePaths finder(profile);
    paths_.reserve(rows_.size());
    parts_.reserve(rows_.size());
    for (const auto& [row, layer] : rows_) {
      paths_.push_back(finder.of(*row));
      parts_.push_back(source_parts(*row));
    }
    if (fold && profile.model_join) {
      for (std::size_t id = 0; id < profile.model->nodes.size(); ++id)
        nodes_.emplace(profile.model->nodes[id].name, &profile.model_join->nodes[id]);
    }
    find_shared_root();
    if (fold) fold_paths();
  }

  [[nodiscard]] const std::vector<TimedRow>& rows() const { return rows_; }
  [[nodiscard]] int deepest() const { return static_cast<int>(std::max(deepest_, root_ + 1) - root_); }

  [[nodiscard]] std::vector<LayerPart> at_depth(std::size_t id, int depth) const {
    return cut_at(id, [&](const ModulePath& path) {
      return depth == kPartsOfBlocks ? length_to_parts(path) : root_ + static_cast<std::size_t>(depth);
    });
  }

  // Each part goes to its outermost module that is not among `opened`.
  [[nodiscard]] std::vector<LayerPart> inside(std::size_t id, const std::vector<ModulePath>& opened) const {
    return cut_at(id, [&](const ModulePath& path) { return length_past(path, opened); });
  }

  // Those that hold over a third of the whole: of the time, or else of the FLOPs, or else of the weights.
  [[nodiscard]] std::vector<ModulePath> large_modules() const {
    const bool has_flops =
        std::ranges::none_of(nodes_, [](const auto& node) { return node.second->is_uncounted(); });
    std::vector<std::pair<const ModulePath*, double>> left;
    double whole = 0;
    for (std::size_t id = 0; id < rows_.size(); ++id) {
      whole += paths_[id].empty() ? rows_[id].row->mean_ms.value_or(0) : 0;
      for (std::size_t i = 0; i < paths_[id].size(); ++i) {
        const ModuleLeaf leaf = leaf_of(id, i);
        whole += left.emplace_back(&paths_[id][i], rows_[id].row->mean_ms ? leaf.ms
                                                   : has_flops            ? leaf.operations
                                                                          : leaf.weights)
                     .second;
      }
    }
    std::vector<ModulePath> large;
    for (std::size_t length = root_ + 1; !left.empty(); ++length) {
      // The parts of a repeated block are as fine as a first look needs.
      std::erase_if(left, [&](const auto& one) {
        return one.first->parts.size() <= length || (length > 1 && one.first->repeats[length - 2] > 1);
      });
      std::unordered_map<std::string, double> sizes;
      for (const auto& [path, size] : left) sizes[path->name(length)] += size;
      std::erase_if(sizes, [&](const auto& one) { return 3 * one.second <= whole; });
      std::erase_if(left, [&](const auto& one) { return !sizes.contains(one.first->name(length)); });
      for (const auto& [path, size] : left) {
        if (sizes.erase(path->name(length)) > 0) large.emplace_back(*path).parts.resize(length);
        if (sizes.empty()) break;
      }
    }
    return large;
  }

  // For each module at this depth, its parent's name and its own last part.
  [[nodiscard]] std::unordered_map<std::string, std::pair<std::string, std::string>> children_at(
      int depth) const {
    std::unordered_map<std::string, std::pair<std::string, std::string>> children;
    const std::size_t length = root_ + static_cast<std::size_t>(depth);
    for (const auto& paths : paths_) {
      for (const ModulePath& path : paths) {
        if (path.parts.size() >= length)
          children.try_emplace(path.name(length), path.name(length - 1), path.parts[length - 1]);
      }
    }
    return children;
  }

 private:
  // One part below the first that repeats, or else below the last that is a number.
  [[nodiscard]] std::size_t length_to_parts(const ModulePath& path) const {
    const auto repeated = std::ranges::find_if(path.repeats, [](std::int64_t count) { return count > 1; });
    if (repeated != path.repeats.end()) return static_cast<std::size_t>(repeated - path.repeats.begin()) + 2;
    const auto numbered = std::find_if(path.parts.rbegin(), path.parts.rend(), all_digits);
    return std::max(root_, static_cast<std::size_t>(path.parts.rend() - numbered)) + 1;
  }

  template <typename Length>
  [[nodiscard]] std::vector<LayerPart> cut_at(std::size_t id, Length length_of) const {
    const Layer& row = *rows_[id].row;
    std::vector<LayerPart> parts = parts_[id];
    for (std::size_t i = 0; i < paths_[id].size(); ++i) {
      const ModulePath& path = paths_[id][i];
      const std::size_t length = length_of(path);
      parts[i].label = !path.parts.empty() ? path.name(length)
                       : !row.opaque       ? "(no module)"
                       : row.steps.empty() ? "(foreign nodes across modules)"
                                           : "(unplaced kernels)";
      parts[i].is_guess = row.opaque && !path.parts.empty();
      for (std::size_t part = 0; part < std::min(length, path.repeats.size()); ++part)
        parts[i].repeats *= path.repeats[part];
    }
    if (row.is_step && row.sources.empty()) parts.front().label = "(unplaced kernels)";
    return parts;
  }

  [[nodiscard]] std::size_t length_past(const ModulePath& path, const std::vector<ModulePath>& opened) const {
    std::size_t length = root_;
    for (const ModulePath& module : opened) {
      if (std::ranges::mismatch(module.parts, path.parts).in1 == module.parts.end())
        length = std::max(length, module.parts.size());
    }
    return length + 1;
  }

  [[nodiscard]] ModuleLeaf leaf_of(std::size_t id, std::size_t source) const {
    const Layer& row = *rows_[id].row;
    ModuleLeaf leaf{.node = row.sources[source], .ms = row.mean_ms.value_or(0) * parts_[id][source].share};
    if (const auto found = nodes_.find(leaf.node); found != nodes_.end()) {
      leaf.weights = found->second->weights.value_or(0);
      leaf.operations = found->second->operations.value_or(0);
    } else if (row.detail.weights && &row.sources[source] == &main_source(row)) {
      leaf.weights = static_cast<double>(std::max<std::int64_t>(row.detail.weights->count, 0));
      leaf.operations = row.work ? row.work->operations.value_or(0) : 0;
    }
    return leaf;
  }

  void fold_paths() {
    std::vector<ModulePath*> paths;
    std::vector<ModuleLeaf> leaves;
    for (std::size_t id = 0; id < rows_.size(); ++id) {
      for (std::size_t i = 0; i < paths_[id].size(); ++i) {
        if (paths_[id][i].parts.empty()) continue;
        paths.push_back(&paths_[id][i]);
        leaves.emplace_back(leaf_of(id, i)).operation = name_of(guess_operation(rows_[id].row->sources[i]));
      }
    }
    fold_repeated_modules(paths, leaves);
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

  std::vector<TimedRow> rows_;
  std::vector<std::vector<ModulePath>> paths_;
  std::vector<std::vector<LayerPart>> parts_;
  std::unordered_map<std::string_view, const NodeJoin*> nodes_;
  std::size_t root_ = 0, deepest_ = 0;
};

std::vector<Group> slowest_first(std::vector<Group> groups) {
  // Without times, the most arithmetic stands in. Weights whose arithmetic is unknown may have the most.
  const auto rank = [](const Group& group) {
    if (group.mean_ms) return std::pair(2, *group.mean_ms);
    if (!group.work.operations && group.work.weights > 0.0) return std::pair(1, *group.work.weights);
    return std::pair(0, group.work.operations.value_or(-1));
  };
  std::ranges::stable_sort(groups, std::greater{}, rank);
  return groups;
}

std::vector<Group> module_groups(const Breakdown& profile, const ModuleParts& modules, int depth) {
  return roll_up(profile, modules.rows(), true, [&](std::size_t id) { return modules.at_depth(id, depth); });
}

std::string stage_of_engine(const Breakdown& profile, int engine) {
  for (const Stage& stage : profile.frame ? std::span(profile.frame->stages) : std::span<const Stage>()) {
    if (is_among(stage.engines, engine)) return stage.name;
  }
  return name_of_engine_stage(engine, profile.engines.size() > 1);
}

std::vector<Group> groups_by(const Breakdown& profile, GroupBy by, int depth, bool fold) {
  const auto divided = [&](auto divide) {
    const std::vector<TimedRow> rows = timed_rows(profile, by == GroupBy::kSource);
    return roll_up(profile, rows, by == GroupBy::kSource,
                   [&](std::size_t id) { return divide(*rows[id].row); });
  };
  if (by == GroupBy::kSource) return divided(parts_by_source);
  if (by == GroupBy::kModule) return module_groups(profile, ModuleParts(profile, fold), depth);
  if (by == GroupBy::kType) return divided(parts_by_type);
  if (by == GroupBy::kKernel) return divided(parts_by_kernel);
  if (by == GroupBy::kPrecision) return divided([](const Layer& layer) { return whole_as(layer.precision); });
  if (by == GroupBy::kStage) {
    const std::vector<TimedRow> rows = timed_rows(profile, false);
    return roll_up(profile, rows, false, [&](std::size_t id) {
      return whole_as(stage_of_engine(profile, profile.layers[rows[id].layer].engine));
    });
  }
  if (by == GroupBy::kTactic)
    return divided(
        [](const Layer& layer) { return whole_as(layer.is_step ? layer.name : layer.detail.tactic); });
  std::vector<Group> groups;
  groups.reserve(profile.layers.size());
  for (const Layer& layer : profile.layers)
    groups.push_back({layer.name, layer.mean_ms, layer.basis, {static_cast<int>(groups.size())}});
  return groups;
}

}  // namespace

Grouping group_layers(const Breakdown& profile, GroupBy by, int depth, bool fold) {
  return {std::string(name_of(by)), slowest_first(groups_by(profile, by, depth, fold))};
}

std::optional<Grouping> main_modules(const Breakdown& profile) {
  const ModuleParts parts(profile, true);
  const std::vector<ModulePath> opened = parts.large_modules();
  Grouping grouping{"module", slowest_first(roll_up(profile, parts.rows(), true, [&](std::size_t id) {
                      return parts.inside(id, opened);
                    }))};
  double named_ms = 0, other_ms = 0;
  int named = 0;
  for (const Group& group : grouping.groups) {
    const bool is_named = !group.name.starts_with('(');
    named += is_named ? 1 : 0;
    if (group.name != kReformatGroup) (is_named ? named_ms : other_ms) += group.mean_ms.value_or(0);
  }
  // Where each layer is a module of its own, as under names with no path, the layers say more.
  const bool adds_up = std::ranges::any_of(grouping.groups, [](const Group& group) {
    return !group.name.starts_with('(') && (group.parts.size() > 1 || !group.mean_ms);
  });
  if (!profile.model_only && (named < 2 || named_ms <= 3 * other_ms || !adds_up)) return std::nullopt;
  return grouping;
}

std::vector<Module> module_tree(const Breakdown& profile, bool fold) {
  const ModuleParts parts(profile, fold);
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
      found.push_back({group.name, label, -1, depth, group.mean_ms, group.basis, std::move(group.layers),
                       group.work, group.repeats, std::move(group.parts)});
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
