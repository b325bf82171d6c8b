// Matching by the graph and the shapes, where names say nothing.
#include <algorithm>
#include <unordered_map>

#include "analyze/diff/pairing.hpp"

namespace layerscope {
namespace {

// Keeps the search linear where one tensor feeds very many layers.
constexpr std::size_t kMostConsumers = 64;

using Signature = std::size_t OutlineLayer::*;

// Layers that are alike and read from matched layers are the same layer. One pass in execution order
// carries that down the graph.
void follow_the_graph(Pairing& pairing, Signature signature) {
  for (int id = 0; id < pairing.size(0); ++id) {
    const OutlineLayer& one = pairing.at({0, id});
    if (!pairing.awaits_match({0, id}) || one.*signature == 0 || one.producer < 0) continue;
    const int source = pairing.partner({0, one.producer});
    if (source < 0) continue;
    const std::vector<int>& consumers = pairing.at({1, source}).consumers;
    if (consumers.size() > kMostConsumers) continue;
    const auto twin = std::ranges::find_if(consumers, [&](int other) {
      return pairing.awaits_match({1, other}) && pairing.at({1, other}).*signature == one.*signature;
    });
    if (twin != consumers.end()) pairing.link({0, id}, {1, *twin}, MatchedBy::kStructure);
  }
}

// Products that are alike pair off in order, if each run has as many of them, and no more than `most`. Other
// layers come and go with fusion, so equal numbers of those prove nothing.
void pair_off_equal_numbers(Pairing& pairing, Signature signature, std::size_t most) {
  std::unordered_map<std::size_t, std::array<std::vector<int>, 2>> alike;
  for (std::size_t side = 0; side < 2; ++side) {
    for (int id = 0; id < pairing.size(side); ++id) {
      const OutlineLayer& one = pairing.at({side, id});
      if (one.*signature != 0 && multiplies_matrices(one.kind) && pairing.awaits_match({side, id}))
        alike[one.*signature].at(side).push_back(id);
    }
  }
  for (const auto& [key, layers] : alike) {
    if (layers[0].size() != layers[1].size() || layers[0].size() > most) continue;
    for (std::size_t at = 0; at < layers[0].size(); ++at) {
      pairing.link({0, layers[0][at]}, {1, layers[1][at]}, MatchedBy::kStructure);
    }
  }
}

}  // namespace

void match_by_shapes(Pairing& pairing) {
  // The weights alone still tell when the input's size has changed.
  for (const Signature signature : {&OutlineLayer::geometry, &OutlineLayer::weights}) {
    pair_off_equal_numbers(pairing, signature, 1);
    follow_the_graph(pairing, signature);
    pair_off_equal_numbers(pairing, signature, pairing.outline(0).size());
    follow_the_graph(pairing, signature);
  }
}

}  // namespace layerscope
