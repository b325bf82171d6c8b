// Matching by the names of layers and of the nodes inside them.
#include <algorithm>
#include <unordered_map>

#include "analyze/diff/pairing.hpp"
#include "analyze/diff/renumbering.hpp"

namespace layerscope {
namespace {

// For each name, the layers that have it in each run, in order.
using Holders = std::array<std::vector<int>, 2>;
using NameIndex = std::unordered_map<std::string_view, Holders>;

NameIndex index_layer_names(const Pairing& pairing) {
  NameIndex index;
  for (std::size_t side = 0; side < 2; ++side) {
    for (int id = 0; id < pairing.size(side); ++id)
      index[pairing.at({side, id}).layer->name].at(side).push_back(id);
  }
  return index;
}

// The layer of the other run that has the name for the same time, if both have it equally often.
int counterpart(const Holders& holders, Place place) {
  const std::vector<int>& own = holders.at(place.side);
  const std::vector<int>& other = holders.at(1 - place.side);
  if (own.size() != other.size()) return -1;
  return other[static_cast<std::size_t>(std::lower_bound(own.begin(), own.end(), place.id) - own.begin())];
}

class NodeMatcher {
 public:
  explicit NodeMatcher(Pairing& pairing) : pairing_(pairing) {
    for (const Naming naming : {Naming::kFixed, Naming::kIndexed, Naming::kNumbered, Naming::kUnnamed}) {
      trusted_.at(static_cast<std::size_t>(naming)) =
          !was_renumbered(pairing.outline(0), pairing.outline(1), naming);
    }
    for (std::size_t side = 0; side < 2; ++side) {
      for (int id = 0; id < pairing.size(side); ++id) {
        for (const OutlineNode& node : pairing.at({side, id}).nodes) {
          if (identifies(node)) nodes_[node.name].at(side).push_back(id);
        }
      }
    }
  }

  void match_whole_names() {
    const NameIndex names = index_layer_names(pairing_);
    for (int id = 0; id < pairing_.size(0); ++id) {
      const OutlineLayer& one = pairing_.at({0, id});
      const int other = counterpart(names.at(one.layer->name), {0, id});
      const bool tells =
          !one.layer->decode_name ||
          std::ranges::any_of(one.nodes, [this](const OutlineNode& node) { return trusted(node); });
      if (other < 0 || !tells) continue;
      // The compiler's names are reused for other nodes.
      const std::vector<OutlineNode>& theirs = pairing_.at({1, other}).nodes;
      const auto same = [](const OutlineNode& a, const OutlineNode& b) { return a.name == b.name; };
      if (std::equal(one.nodes.begin(), one.nodes.end(), theirs.begin(), theirs.end(), same)) {
        pairing_.link({0, id}, {1, other}, MatchedBy::kName);
      }
    }
  }

  // Q/DQ and reshapes drift from one layer to the next between builds, and would chain every group into one.
  void match_sole_holders() {
    for (int id = 0; id < pairing_.size(0); ++id) {
      for (const OutlineNode& node : pairing_.at({0, id}).nodes) {
        if (!identifies(node) || node.kind >= Kind::kMovement) continue;
        const Holders& holders = nodes_.at(node.name);
        if (holders[0].size() == 1 && holders[1].size() == 1)
          pairing_.link({0, id}, {1, holders[1][0]}, MatchedBy::kSources);
      }
    }
  }

  // A layer still alone goes where any of its nodes went, heaviest node first.
  void match_the_rest(std::size_t side) {
    for (int id = 0; id < pairing_.size(side); ++id) {
      const Place place{side, id};
      if (pairing_.matched(place)) continue;
      int best = -1;
      Kind best_kind = Kind::kRegion;
      for (const OutlineNode& node : pairing_.at(place).nodes) {
        if (!identifies(node) || node.kind >= best_kind) continue;
        const int other = holder_for(nodes_.at(node.name), place);
        if (other < 0) continue;
        best = other;
        best_kind = node.kind;
      }
      if (best >= 0) pairing_.link(place, {1 - side, best}, MatchedBy::kSources);
    }
  }

 private:
  [[nodiscard]] bool trusted(const OutlineNode& node) const {
    return trusted_.at(static_cast<std::size_t>(node.naming));
  }
  [[nodiscard]] bool identifies(const OutlineNode& node) const {
    return trusted(node) && node.kind != Kind::kNothing;
  }

  [[nodiscard]] int holder_for(const Holders& holders, Place place) const {
    const std::vector<int>& others = holders.at(1 - place.side);
    // One node can be spread over several layers, but a kernel that recurs is not one node.
    if (others.size() == 1 && pairing_.at(place).layer->decode_name) return others[0];
    return counterpart(holders, place);
  }

  Pairing& pairing_;
  std::array<bool, 4> trusted_{};
  NameIndex nodes_;
};

}  // namespace

bool match_if_named_alike(Pairing& pairing) {
  if (pairing.size(0) != pairing.size(1)) return false;
  const NameIndex names = index_layer_names(pairing);
  std::vector<int> others;
  for (int id = 0; id < pairing.size(0); ++id) {
    others.push_back(counterpart(names.at(pairing.at({0, id}).layer->name), {0, id}));
    if (others.back() < 0) return false;
  }
  if (was_renumbered(pairing.outline(0), pairing.outline(1), Naming::kNumbered)) return false;
  for (int id = 0; id < pairing.size(0); ++id) {
    pairing.link({0, id}, {1, others[static_cast<std::size_t>(id)]}, MatchedBy::kName);
  }
  return true;
}

void match_by_nodes(Pairing& pairing) {
  NodeMatcher matcher(pairing);
  matcher.match_whole_names();
  matcher.match_sole_holders();
  matcher.match_the_rest(0);
  matcher.match_the_rest(1);
}

}  // namespace layerscope
