// Reformats and lone Q/DQ have no identity of their own: they are known by the layer that they serve.
#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "analyze/diff/pairing.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

struct Conversion {
  Place place;
  int owner = -1;        // the working layer that it serves
  int follows = -1;      // the working layer that runs before it
  bool outward = false;  // on the owner's output
};

bool is_outward(const Layer& layer) {
  return contains(layer.name, "for Output Tensor") || contains(layer.name, " output ") ||
         layer.name.ends_with(" copy") || layer.role == Role::kSync;
}

std::vector<Conversion> conversions_of(const Pairing& pairing, std::size_t side) {
  std::unordered_map<std::string_view, std::vector<int>> by_name;
  std::vector<int> working;
  for (int id = 0; id < pairing.size(side); ++id) {
    if (!pairing.at({side, id}).works) continue;
    by_name[pairing.at({side, id}).layer->name].push_back(id);
    working.push_back(id);
  }
  const auto nearest = [](const std::vector<int>& layers, int id, bool earlier) {
    const auto later = std::lower_bound(layers.begin(), layers.end(), id);
    if (layers.empty()) return -1;
    return later == layers.end() || (earlier && later != layers.begin()) ? *(later - 1) : *later;
  };
  std::vector<Conversion> conversions;
  for (int id = 0; id < pairing.size(side); ++id) {
    const OutlineLayer& one = pairing.at({side, id});
    if (one.works || pairing.matched({side, id})) continue;
    const bool outward = is_outward(*one.layer);
    const auto named = by_name.find(one.layer->neighbour);
    const int earlier = nearest(working, id, true);
    conversions.push_back({{side, id},
                           nearest(named == by_name.end() ? working : named->second, id, outward),
                           earlier < id ? earlier : -1,
                           outward});
  }
  return conversions;
}

bool takes_time(const Pairing& pairing, const Conversion& conversion) {
  return pairing.at(conversion.place).layer->mean_ms.value_or(0) > 0;
}

// Pairs off, in order, the unmatched conversions that have equal keys.
template <typename KeyOf>
void pair_by(Pairing& pairing, const std::vector<Conversion>& conversions, MatchedBy how, KeyOf key_of) {
  std::map<decltype(key_of(conversions[0])), std::array<std::vector<int>, 2>> alike;
  for (const Conversion& conversion : conversions) {
    if (!pairing.matched(conversion.place))
      alike[key_of(conversion)].at(conversion.place.side).push_back(conversion.place.id);
  }
  for (const auto& [key, layers] : alike) {
    for (std::size_t at = 0; at < std::min(layers[0].size(), layers[1].size()); ++at) {
      pairing.link({0, layers[0][at]}, {1, layers[1][at]}, how);
    }
  }
}

}  // namespace

void match_conversions(Pairing& pairing) {
  std::vector<Conversion> all = conversions_of(pairing, 0);
  const std::vector<Conversion> second = conversions_of(pairing, 1);
  extend(all, second);
  const auto group_of = [&pairing](const Conversion& conversion, int id) {
    return id < 0 ? std::nullopt : std::optional(pairing.group({conversion.place.side, id}));
  };
  pair_by(pairing, all, MatchedBy::kName, [&](const Conversion& one) {
    return std::tuple(group_of(one, one.owner), std::string_view(pairing.at(one.place).layer->name));
  });
  pair_by(pairing, all, MatchedBy::kStructure, [&](const Conversion& one) {
    return std::tuple(group_of(one, one.owner), one.outward, pairing.at(one.place).kind,
                      takes_time(pairing, one));
  });
  // One layer's output reformat is the next one's input reformat, and a quantise can stand in for either.
  pair_by(pairing, all, MatchedBy::kStructure, [&](const Conversion& one) {
    return std::tuple(group_of(one, one.follows), takes_time(pairing, one),
                      pairing.at(one.place).layer->role == Role::kSync);
  });

  // A reformat that went with a fusion is part of that fusion's gain.
  for (const Conversion& one : all) {
    const Place owner{one.place.side, one.owner};
    if (one.owner < 0 || pairing.matched(one.place) || !pairing.matched(owner)) continue;
    const Pairing::Content& content = pairing.content(owner);
    const bool fused_away = content.working_layers.at(owner.side) > content.working_layers.at(1 - owner.side);
    if (fused_away && takes_time(pairing, one) && pairing.at(one.place).kind != Kind::kQuantize) {
      pairing.link(one.place, owner, MatchedBy::kName);
    }
  }
}

}  // namespace layerscope
