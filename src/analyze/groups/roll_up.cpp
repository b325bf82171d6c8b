#include "analyze/groups/roll_up.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/statistics.hpp"
#include "model/source_graph.hpp"
#include "tensorrt/operators.hpp"

namespace layerscope {
namespace {

std::string sourceless_label(const Layer& layer) {
  if (layer.role == Role::kReformat) return std::string(kReformatGroup);
  if (layer.role == Role::kSync) return "(synchronisation)";
  if (layer.is_step) return "(unplaced kernel) " + layer.name;
  return "(no source node)";
}

void add_amount(std::optional<double>& sum, std::optional<double> amount) {
  sum = sum && amount ? std::optional(*sum + *amount) : std::nullopt;
}

// A node may span rows. Its work goes with the one that has most of its time.
class NodeWork {
 public:
  NodeWork(const Breakdown& profile, const std::vector<TimedRow>& rows) {
    if (!profile.model_join) return;
    for (std::size_t id = 0; id < profile.model->nodes.size(); ++id) {
      const NodeJoin& join = profile.model_join->nodes[id];
      GroupWork& work = nodes_[profile.model->nodes[id].name].work;
      add_amount(work.operations, join.operations);
      add_amount(work.weights, join.own_weights);
      add_amount(work.bytes, join.bytes);
    }
    for (const auto& [row, layer] : rows) {
      for (std::size_t i = 0; i < row->source_shares.size(); ++i) {
        const auto node = nodes_.find(row->sources[i]);
        const double ms = row->mean_ms.value_or(0) * row->source_shares[i];
        if (node == nodes_.end() || (node->second.row != nullptr && ms <= node->second.ms)) continue;
        node->second.row = row;
        node->second.ms = ms;
      }
    }
  }

  void add(const Layer& row, std::size_t source, std::optional<GroupWork>& sum) const {
    const auto node = nodes_.find(row.sources[source]);
    if (node == nodes_.end() || node->second.row != &row) return;
    if (!sum) sum = {0, 0, 0};
    add_amount(sum->operations, node->second.work.operations);
    add_amount(sum->weights, node->second.work.weights);
    add_amount(sum->bytes, node->second.work.bytes);
  }

 private:
  struct Owned {
    GroupWork work{0, 0, 0};
    const Layer* row = nullptr;
    double ms = 0;
  };
  std::unordered_map<std::string_view, Owned> nodes_;
};

void add_row(Group& group, RowId row) {
  if (group.layers.empty() || group.layers.back() != row.layer) group.layers.push_back(row.layer);
  if (group.parts.empty() || group.parts.back().row != row) group.parts.push_back({.row = row});
}

// Adds time to the row that was most recently added to the group.
void add_time(Group& group, double ms, Basis basis) {
  GroupPart& part = group.parts.back();
  part.mean_ms = part.mean_ms.value_or(0) + ms;
  part.basis = std::max(part.basis, basis);
  // A row that adds no time must not turn a measured sum into an estimate.
  const bool had_time = group.mean_ms > 0.0;
  if (ms > 0 && !had_time) {
    group.basis = basis;
  } else if (ms > 0 || !had_time) {
    group.basis = std::max(group.basis, basis);
  }
  group.mean_ms = group.mean_ms.value_or(0) + ms;
}

}  // namespace

std::vector<TimedRow> timed_rows(const LayerList& profile, bool by_nodes) {
  std::vector<TimedRow> rows;
  for (int id = 0; id < std::ssize(profile.layers); ++id) {
    const auto add = [&](const Layer& row) { rows.push_back({&row, id}); };
    const Layer& layer = profile.layers[id];
    by_nodes && !has_placed_steps(layer) ? add(layer) : for_each_step(layer, add);
  }
  return rows;
}

std::vector<LayerPart> source_parts(const Layer& row) {
  if (row.sources.empty()) return {{sourceless_label(row)}};
  if (row.sources.size() == 1) return {{row.sources.front()}};
  const bool known = row.source_shares.size() == row.sources.size();
  std::vector<double> weights = row.source_shares;
  if (!known) {
    weights.clear();
    for (const std::string& source : row.sources) weights.push_back(typical_weight(guess_operation(source)));
  }
  const std::vector<double> shares = shares_of(std::move(weights));
  std::vector<LayerPart> parts;
  parts.reserve(shares.size());
  for (std::size_t i = 0; i < shares.size(); ++i)
    parts.push_back({row.sources[i], shares[i], known ? row.source_basis : Basis::kEstimated});
  return parts;
}

namespace {

bool has_one_share(const std::vector<LayerPart>& parts) {
  const LayerPart& largest = *std::ranges::max_element(parts, {}, &LayerPart::share);
  return parts.size() > 1 && std::ranges::all_of(parts, [&](const LayerPart& part) {
           return part.share == 0 || part.label == largest.label;
         });
}

}  // namespace

std::vector<Group> roll_up(const Breakdown& profile, const std::vector<TimedRow>& rows, bool by_nodes,
                           const std::function<std::vector<LayerPart>(std::size_t)>& divide) {
  const NodeWork node_work(profile, rows);
  std::vector<Group> groups;
  std::vector<std::optional<GroupWork>> work;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Layer& row = *rows[at].row;
    const Layer& layer = profile.layers[rows[at].layer];
    const RowId row_id{rows[at].layer, &row == &layer ? -1 : static_cast<int>(&row - layer.steps.data())};
    const std::vector<LayerPart> parts = divide(at);
    // A row that falls wholly into one group is no estimate, however its sources share it.
    const bool is_whole =
        std::ranges::all_of(parts, [&](const LayerPart& part) { return part.label == parts[0].label; });
    // Nor is one whose other parts are only views, or another kernel's nodes.
    const bool is_undivided = has_one_share(parts);
    for (std::size_t i = 0; i < (is_whole ? 1 : parts.size()); ++i) {
      const auto [place, fresh] = places.try_emplace(parts[i].label, groups.size());
      if (fresh) groups.push_back({.name = parts[i].label, .repeats = parts[i].repeats});
      work.resize(groups.size());
      Group& group = groups[place->second];
      for (std::size_t source = 0; is_whole && source < row.sources.size(); ++source)
        node_work.add(row, source, work[place->second]);
      if (!is_whole && by_nodes) node_work.add(row, i, work[place->second]);
      add_row(group, row_id);
      if (!row.mean_ms) continue;
      add_time(group, *row.mean_ms * (is_whole ? 1 : parts[i].share),
               std::max({row.basis, parts[i].is_guess ? Basis::kEstimated : Basis::kMeasured,
                         is_undivided ? Basis::kMeasured : parts[i].basis,
                         by_nodes ? basis_of(row.placed_by) : Basis::kMeasured}));
    }
  }
  for (std::size_t id = 0; id < groups.size(); ++id) groups[id].work = work[id].value_or(GroupWork{});
  return groups;
}

}  // namespace layerscope
