// What the nodes that were quantised between two runs gained or lost by it.
#include <algorithm>
#include <map>
#include <set>

#include "analyze/diff/judge.hpp"
#include "analyze/layers/layer_kinds.hpp"
#include "analyze/layers/quantized_nodes.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// A loss under this share of the whole is not worth quantising the model again for.
constexpr double kLeastLossShare = 0.002;

// A group that holds attention may hold its projections too, which lose nothing by being quantised.
std::vector<std::string> products_to_blame(const std::vector<int>& ids, const Profile& run) {
  const auto softmax =
      std::ranges::find(ids, Kind::kSoftmax, [&](int id) { return kind_of(run.layers[id]); });
  std::vector<std::string> nodes;
  for (auto id = ids.begin(); id != ids.end(); ++id) {
    const std::vector<std::string> own = quantized_products_in(run.layers[*id]);
    if (own.empty()) continue;
    if (softmax != ids.end() && id < softmax) nodes.clear();
    extend(nodes, own);
    if (id > softmax) break;
  }
  return nodes;
}

struct Tally {
  QuantizationChange change{};
  double noise_ms = 0;
};

}  // namespace

void find_quantization_changes(const std::vector<DiffGroup>& groups, const Profile& before,
                               const Profile& after, Diff& diff) {
  if (!diff.timed || std::ranges::any_of(diff.setup, &SetupChange::changes_the_job)) return;
  std::vector<const DiffGroup*> group_of(after.layers.size());
  std::map<const DiffGroup*, Tally> tallies;
  for (const DiffGroup& group : groups) {
    for (const int id : group.sides.back().layers) group_of[id] = &group;
    const std::vector<int>& earlier = group.sides.front().layers;
    const bool was_narrow = std::ranges::any_of(earlier, [&](int id) {
      return !quantized_products_in(before.layers[id]).empty() ||
             (multiplies_matrices(kind_of(before.layers[id])) &&
              is_one_of(before.layers[id].precision, "int8 fp8 fp4"));
    });
    std::vector<std::string> nodes = products_to_blame(group.sides.back().layers, after);
    if (!earlier.empty() && !was_narrow && !nodes.empty()) tallies[&group].change.nodes = std::move(nodes);
  }
  // A group with no product of its own, such as a lone Q/DQ layer, is the cost of the next that has one.
  std::set<const DiffGroup*> counted_groups;
  Tally* next = nullptr;
  for (std::size_t id = after.layers.size(); id-- > 0;) {
    const Layer& layer = after.layers[id];
    const DiffGroup& group = *group_of[id];
    const auto own = tallies.find(&group);
    if (multiplies_matrices(kind_of(layer))) next = own == tallies.end() ? nullptr : &own->second;
    const std::vector<std::string> qdq = qdq_nodes_in(layer);
    Tally* const tally = own != tallies.end() ? &own->second : qdq.empty() ? nullptr : next;
    // A layer that is new but holds no Q/DQ node, or that takes the place of the input's reformat, is
    // nobody's.
    if (tally == nullptr || (own == tallies.end() && id == 0)) continue;
    extend(tally->change.qdq_nodes, qdq);
    if (!counted_groups.insert(&group).second) continue;
    tally->change.before_ms += group.sides.front().ms;
    tally->change.after_ms += group.sides.back().ms;
    tally->noise_ms += group.noise_ms;
  }
  std::vector<std::string> nodes;
  double lost_ms = 0;
  for (auto& [group, tally] : tallies) {
    QuantizationChange& change = tally.change;
    const double ms = change.after_ms - change.before_ms;
    if (ms <= std::max(tally.noise_ms, kLeastLossShare * after.total_ms.value_or(0))) {
      diff.quantization_gains.push_back(std::move(change));
      continue;
    }
    sort_unique(change.qdq_nodes);
    extend(nodes, change.nodes);
    lost_ms += ms;
    diff.quantization_losses.push_back(std::move(change));
  }
  std::ranges::stable_sort(diff.quantization_losses, {},
                           [](const QuantizationChange& loss) { return loss.before_ms - loss.after_ms; });
  if (nodes.empty()) return;
  // A convolution that must write floats is slow for want of a Q/DQ pair, and not for having one.
  const auto cause = std::ranges::find_if(after.findings, [](const Finding& finding) {
    return is_one_of(finding.id, "int8-float-output unfused-residual-add");
  });
  diff.quantization_advice = formatted(
      "Quantising {} lost {} ms, with the conversions. {} {}", counted(std::ssize(nodes), "node"),
      format_ms(lost_ms),
      cause == after.findings.end()
          ? "Leave that out."
          : formatted("First follow the finding {}, and leave out only what still loses.", cause->id),
      how_to_exclude(nodes));
}

}  // namespace layerscope
