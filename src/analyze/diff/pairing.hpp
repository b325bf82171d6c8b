#pragma once

#include <array>
#include <vector>

#include "analyze/diff/outline.hpp"
#include "base/disjoint_sets.hpp"
#include "model/diff.hpp"

namespace layerscope {

// Ordered from the surest to the least sure.

// A layer of one of the two runs.
struct Place {
  std::size_t side = 0;
  int id = -1;
};

struct Link {
  Place a, b;
  MatchedBy how = MatchedBy::kName;
};

// The groups of two runs' layers, as they grow.
class Pairing {
 public:
  struct Content {
    std::array<KindCounts, 2> counts{};
    std::array<int, 2> working_layers{};
  };

  Pairing(const Outline& first, const Outline& second);

  [[nodiscard]] const Outline& outline(std::size_t side) const { return *outlines_.at(side); }
  [[nodiscard]] int size(std::size_t side) const { return static_cast<int>(outline(side).size()); }
  [[nodiscard]] const OutlineLayer& at(Place place) const {
    return outline(place.side)[static_cast<std::size_t>(place.id)];
  }
  // A layer of the other run in the same group, or -1.
  [[nodiscard]] int partner(Place place) const { return partners_[index(place)]; }
  [[nodiscard]] bool matched(Place place) const { return partner(place) >= 0; }
  [[nodiscard]] bool awaits_match(Place place) const { return at(place).works && !matched(place); }

  std::size_t group(Place place) { return sets_.root(index(place)); }
  const Content& content(Place place) { return contents_[group(place)]; }
  // `b` is of the other run, or else already matched.
  void link(Place a, Place b, MatchedBy how);
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

 private:
  [[nodiscard]] std::size_t index(Place place) const {
    return place.side * outline(0).size() + static_cast<std::size_t>(place.id);
  }

  std::array<const Outline*, 2> outlines_;
  DisjointSets sets_;
  std::vector<int> partners_;
  std::vector<Content> contents_;
  std::vector<Link> links_;
};

// The steps, in order. Each works on what those before it left.
bool match_if_named_alike(Pairing& pairing);  // true if the runs have just the same layers
void match_by_nodes(Pairing& pairing);
void match_by_shapes(Pairing& pairing);
void match_by_order(Pairing& pairing);
void match_conversions(Pairing& pairing);

// Side 0 of each link is `first`. Swapping the runs gives the same links.
std::vector<Link> match_layers(const Outline& first, const Outline& second);

}  // namespace layerscope
