// Pairs the layers that are left between two matched ones, by their order.
#include <algorithm>
#include <span>

#include "analyze/diff/pairing.hpp"

namespace layerscope {
namespace {

// Alignment is quadratic, so a long gap is aligned through a window that slides along it.
constexpr std::size_t kWindow = 192;
// Up to this many unlike layers in one place are taken to replace each other.
constexpr std::size_t kFewLayers = 3;

// The unmatched working layers of each run between two consecutive matches.
using Gap = std::array<std::vector<int>, 2>;

// The most matches that are in the same order in both runs: a longest increasing subsequence.
std::vector<std::array<int, 2>> ordered_matches(const Pairing& pairing) {
  std::vector<std::array<int, 2>> matches;
  std::vector<int> previous, tails;
  for (int id = 0; id < pairing.size(0); ++id) {
    if (!pairing.at({0, id}).works || !pairing.matched({0, id})) continue;
    const int other = pairing.partner({0, id});
    const auto slot = std::upper_bound(tails.begin(), tails.end(), other, [&](int value, int tail) {
      return value < matches[static_cast<std::size_t>(tail)][1];
    });
    previous.push_back(slot == tails.begin() ? -1 : *(slot - 1));
    (slot == tails.end() ? tails.emplace_back() : *slot) = static_cast<int>(matches.size());
    matches.push_back({id, other});
  }
  std::vector<std::array<int, 2>> chain;
  for (int at = tails.empty() ? -1 : tails.back(); at >= 0; at = previous[static_cast<std::size_t>(at)]) {
    chain.push_back(matches[static_cast<std::size_t>(at)]);
  }
  std::ranges::reverse(chain);
  return chain;
}

std::vector<Gap> gaps_on_both_sides(const Pairing& pairing) {
  std::vector<std::array<int, 2>> ends = ordered_matches(pairing);
  ends.push_back({pairing.size(0), pairing.size(1)});
  std::vector<Gap> gaps;
  std::array<int, 2> next{};
  for (const std::array<int, 2>& end : ends) {
    Gap gap;
    for (std::size_t side = 0; side < 2; ++side) {
      for (int& id = next.at(side); id < end.at(side); ++id) {
        if (pairing.awaits_match({side, id})) gap.at(side).push_back(id);
      }
    }
    if (!gap[0].empty() && !gap[1].empty()) gaps.push_back(std::move(gap));
  }
  return gaps;
}

Kind family_of(Kind kind) {
  if (kind == Kind::kMatMul) return Kind::kConvolution;
  return kind == Kind::kAdd ? Kind::kPointwise : kind;
}

bool same_shapes(const OutlineLayer& a, const OutlineLayer& b) {
  return a.geometry != 0 && a.geometry == b.geometry;
}

// 0 if they cannot be one layer.
int likeness(const OutlineLayer& a, const OutlineLayer& b) {
  if (family_of(a.kind) != family_of(b.kind)) return 0;
  int score = a.kind == b.kind ? 2 : 1;
  // No builder folds a convolution away, so pairing one more outweighs any likeness of the layers around it.
  if (multiplies_matrices(a.kind)) score += 16;
  if (a.lettering == b.lettering) score += a.layer->name == b.layer->name ? 3 : 2;
  if (same_shapes(a, b)) score += 4;
  if (a.weights != 0 && a.weights == b.weights) score += 2;
  // Of layers whose kind is unknown, only a like name or shape is evidence.
  return a.kind == Kind::kUnknown && score == 2 ? 0 : score;
}

// Links the best alignment of the two lists, or its first half if more follows. Returns how far it got.
std::array<std::size_t, 2> align_window(Pairing& pairing, std::span<const int> ours,
                                        std::span<const int> theirs) {
  const std::size_t rows = std::min(ours.size(), kWindow), columns = std::min(theirs.size(), kWindow);
  const bool is_last = rows == ours.size() && columns == theirs.size();
  const auto score = [&](std::size_t i, std::size_t j) {
    return likeness(pairing.at({0, ours[i]}), pairing.at({1, theirs[j]}));
  };
  std::vector<int> table((rows + 1) * (columns + 1));
  const auto best = [&](std::size_t i, std::size_t j) -> int& { return table[i * (columns + 1) + j]; };
  for (std::size_t i = rows; i-- > 0;) {
    for (std::size_t j = columns; j-- > 0;)
      best(i, j) = std::max({best(i + 1, j), best(i, j + 1), best(i + 1, j + 1) + score(i, j)});
  }
  std::size_t i = 0, j = 0;
  while (i < rows && j < columns && (is_last || std::max(i, j) < kWindow / 2)) {
    if (best(i, j) == best(i + 1, j + 1) + score(i, j)) {
      const OutlineLayer &a = pairing.at({0, ours[i]}), &b = pairing.at({1, theirs[j]});
      const bool alike = same_shapes(a, b) || a.lettering == b.lettering;
      if (score(i, j) > 0)
        pairing.link({0, ours[i]}, {1, theirs[j]}, alike ? MatchedBy::kStructure : MatchedBy::kPosition);
      ++i;
      ++j;
    } else if (best(i, j) == best(i + 1, j)) {
      ++i;
    } else {
      ++j;
    }
  }
  return {i, j};
}

void align(Pairing& pairing, const Gap& gap) {
  std::span<const int> ours = gap[0], theirs = gap[1];
  while (!ours.empty() && !theirs.empty()) {
    const auto [i, j] = align_window(pairing, ours, theirs);
    ours = ours.subspan(i);
    theirs = theirs.subspan(j);
  }
}

// Whether the other run's layers in `host`'s group hold a node like `orphan` that this run's do not.
bool was_fused_into(Pairing& pairing, Place orphan, Place host) {
  if (host.id < 0 || !pairing.matched(host)) return false;
  const Pairing::Content& content = pairing.content(host);
  const KindCounts &own = content.counts.at(orphan.side), &other = content.counts.at(1 - orphan.side);
  if (count_of(other, Kind::kRegion) > 0) return true;
  const Kind kind = pairing.at(orphan).kind;
  if (multiplies_matrices(kind)) return count_products(other) > count_products(own);
  if (kind == Kind::kPointwise || kind == Kind::kAdd) {
    return count_of(other, Kind::kPointwise) + count_of(other, Kind::kAdd) >
           count_of(own, Kind::kPointwise) + count_of(own, Kind::kAdd);
  }
  return kind != Kind::kUnknown && count_of(other, kind) > count_of(own, kind);
}

void absorb_fused_layers(Pairing& pairing, std::size_t side) {
  for (const int step : {1, -1}) {
    int beside = -1;
    for (int id = step > 0 ? 0 : pairing.size(side) - 1; id >= 0 && id < pairing.size(side); id += step) {
      const Place place{side, id};
      for (const int host : {pairing.at(place).producer, beside}) {
        if (pairing.awaits_match(place) && was_fused_into(pairing, place, {side, host})) {
          pairing.link(place, {side, host}, MatchedBy::kStructure);
        }
      }
      if (pairing.at(place).works) beside = id;
    }
  }
}

void lump_if_replaced(Pairing& pairing, const Gap& gap) {
  bool hides_nodes = false;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const int id : gap.at(side)) {
      const OutlineLayer& one = pairing.at({side, id});
      hides_nodes = hides_nodes || one.kind == Kind::kRegion || one.kind == Kind::kAttention ||
                    is_generated(*one.layer);
    }
  }
  if (!hides_nodes && std::max(gap[0].size(), gap[1].size()) > kFewLayers) return;
  for (const int id : gap[0]) pairing.link({0, id}, {1, gap[1][0]}, MatchedBy::kPosition);
  for (const int id : gap[1]) pairing.link({1, id}, {0, gap[0][0]}, MatchedBy::kPosition);
}

}  // namespace

void match_by_order(Pairing& pairing) {
  for (const Gap& gap : gaps_on_both_sides(pairing)) align(pairing, gap);
  absorb_fused_layers(pairing, 0);
  absorb_fused_layers(pairing, 1);
  for (const Gap& gap : gaps_on_both_sides(pairing)) lump_if_replaced(pairing, gap);
}

}  // namespace layerscope
