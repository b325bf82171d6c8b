#include "measure/trial/precision_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "model/verdict.hpp"

namespace layerscope {
namespace {

using enum NodeChoice::Spared;

constexpr std::size_t kMostSpeedBuilds = 3;
constexpr double kLeastLostShare = 0.01;  // of the latency, that is worth a build to win back
// A tenth of the groups stand out if they do this much of the harm. They are first given back alone.
constexpr double kStandingOut = 0.75;
// The error's square is the harm. A metric's drop grows as the error does, or as its square.
constexpr double kHarmPerDrop = 1.5;
// The search aims at this share of the limit, as its few samples are too few to prove a pass.
constexpr double kAimedShare = 0.5;

struct Group {
  std::string name;
  double harm = 0, gain_ms = 0;
};

std::size_t given_back(const Trial& trial) {
  std::set<std::string_view> groups;
  for (const NodeChoice& one : trial.quantization.value().nodes) {
    if (one.spared == kForAccuracy) groups.insert(one.group);
  }
  return groups.size();
}

bool is_accurate(const Trial& trial) { return trial.accuracy && trial.accuracy->passed(); }

// Lists the groups of quantised nodes, in the model's order.
std::vector<Group> groups_in(const Quantization& quantization) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> places;
  for (const NodeChoice& one : quantization.nodes) {
    if (!one.is_quantized()) continue;
    const auto [place, is_new] = places.try_emplace(one.group, groups.size());
    if (is_new) groups.push_back({one.group, one.harm.value_or(0)});
    groups[place->second].gain_ms += one.gain_ms.value_or(0);
  }
  return groups;
}

std::vector<Group> in_order_of_giving_back(const Quantization& ranked) {
  std::vector<Group> groups = groups_in(ranked);
  double sum_ms = 0;
  for (const Group& group : groups) sum_ms += std::max(group.gain_ms, 0.0);
  // Even a node that gained nothing costs conversions when it stands in FP16 among others.
  const double floor_ms = sum_ms > 0 ? sum_ms / static_cast<double>(4 * groups.size()) : 1;
  std::ranges::stable_sort(groups, std::greater{}, [&](const Group& group) {
    return group.harm / (std::max(group.gain_ms, 0.0) + floor_ms);
  });
  return groups;
}

// The harm that is left with each number of groups given back.
std::vector<double> harm_left(const std::vector<Group>& order) {
  std::vector<double> left(order.size() + 1);
  for (std::size_t at = order.size(); at-- > 0;) left[at] = left[at + 1] + order[at].harm;
  return left;
}

}  // namespace

PrecisionSearch::PrecisionSearch(const Tuning& tuning, const std::vector<int>& to_retry,
                                 const std::string& type, bool may_type_weakly)
    : tuning_(tuning) {
  for (int id = 0; id < std::ssize(tuning.trials); ++id) {
    const Trial& trial = tuning.trials[id];
    if (trial.change != trial_kind_for(type) || is_among(to_retry, id)) continue;
    ++builds_;
    const bool is_whole = trial.quantization && trial.accuracy && trial.verdict != Trial::Verdict::kFailed;
    // Q/DQ nodes make no NaN, so that is from a node which the builder would have kept in FP32.
    broken_ = is_whole && trial.accuracy->nonfinite() == 0 ? nullptr : &trial;
    if (broken_ != nullptr) {
      is_over_ = !trial.quantization || !may_type_weakly || has_left_strong_typing_;
      has_left_strong_typing_ = true;
    } else if (trial.quantization.value().has_given_back()) {
      for_accuracy_.push_back(&trial);
    } else {
      for_speed_.push_back(&trial);
      if (fastest_ == nullptr || trial.gpu_ms < fastest_->gpu_ms) fastest_ = &trial;
    }
  }
}

PrecisionSearch::Step PrecisionSearch::next() const {
  if (is_over_) return Step::kNone;
  if (broken_ != nullptr) return Step::kWeaklyTyped;
  if (fastest_ == nullptr) return Step::kFirst;
  if (may_take_back() && has_losers(latest())) return Step::kSpeed;
  return has_room_for_accuracy() ? Step::kAccuracy : Step::kNone;
}

bool PrecisionSearch::may_take_back() const {
  if (for_accuracy_.empty()) return fastest_ == for_speed_.back() && for_speed_.size() < kMostSpeedBuilds;
  // A node that was given back can slow its neighbours, which must now read or write FP16. That is repaired
  // once, and not while more nodes must be given back anyway.
  const std::size_t count = for_accuracy_.size();
  const bool is_repaired = count > 1 && given_back(*for_accuracy_[count - 2]) == given_back(latest());
  return !is_repaired && (is_accurate(latest()) || !has_room_for_accuracy());
}

bool PrecisionSearch::has_losers(const Trial& engine) const {
  const std::vector<Group> groups = groups_in(engine.quantization.value());
  double lost_ms = 0, won_ms = 0;
  for (const Group& group : groups) (group.gain_ms < 0 ? lost_ms : won_ms) += std::abs(group.gain_ms);
  const double ms = engine.gpu_ms.value_or(0);
  // An engine that is behind is worth another build only if that could put it ahead. Some conversions belong
  // to no node, so the hope is counted from the engine without Q/DQ nodes too.
  double hope_ms = ms - lost_ms;
  for (const Trial& trial : tuning_.trials) {
    if (!trial.quantization && trial.verdict == Trial::Verdict::kKept)
      hope_ms = std::min(hope_ms, trial.gpu_ms.value_or(ms) - won_ms);
  }
  // If no node has gained, taking nodes back only leads to FP16's time.
  const bool can_lead =
      ms <= best_ms() || (hope_ms < (1 - kLeastGainShare) * best_ms() && won_ms > kLeastGainShare * ms);
  return can_lead && lost_ms > kLeastLostShare * ms &&
         std::ranges::any_of(groups, [](const Group& group) { return group.gain_ms >= 0; });
}

Quantization PrecisionSearch::for_speed() const {
  Quantization next = latest().quantization.value();
  next.excess.reset();
  for (const Group& group : groups_in(next)) {
    if (group.gain_ms < 0) {
      next.spare(group.name, kForSpeed,
                 formatted("with its conversions it took {} ms longer", format_ms(-group.gain_ms)));
    }
  }
  return next;
}

Quantization PrecisionSearch::fastest() const {
  Quantization own = fastest_->quantization.value();
  own.excess.reset();
  if (for_accuracy_.empty()) return own;
  const std::vector<NodeChoice>& ranked = for_accuracy_.back()->quantization.value().nodes;
  for (std::size_t at = 0; at < std::min(own.nodes.size(), ranked.size()); ++at)
    own.nodes[at].harm = ranked[at].harm;
  return own;
}

PrecisionSearch::Bracket PrecisionSearch::bracket() const {
  Bracket ends{fastest_, nullptr};
  // Each was between the ends that those before it left.
  for (const Trial* const trial : for_accuracy_) (is_accurate(*trial) ? ends.high : ends.low) = trial;
  return ends;
}

bool PrecisionSearch::has_room_for_accuracy() const {
  const auto [low, high] = bracket();
  // To close in on the limit by the held-out samples' verdicts would find an engine that passed by luck. So a
  // bolder one is tried only while the search's own samples show room, and the first refusal ends that.
  if (high != nullptr && (high != for_accuracy_.back() || high->quantization.value().excess > kAimedShare))
    return false;
  // What lies between the ends must be able to beat the best by enough to count.
  const double least_gain = high == nullptr ? kLeastGainShare : 2 * kLeastGainShare;
  if (is_accurate(*low) || low->gpu_ms > (1 - least_gain) * best_ms()) return false;
  return given_back(*low) + 1 <
         (high == nullptr ? groups_in(fastest_->quantization.value()).size() : given_back(*high));
}

Quantization PrecisionSearch::for_accuracy(Quantization ranked) const {
  const std::vector<Group> order = in_order_of_giving_back(ranked);
  const std::vector<double> left = harm_left(order);
  const auto [low, high] = bracket();
  const std::size_t end = high == nullptr ? order.size() : std::min(given_back(*high), order.size());
  // To give back only what has left for another reason would build the refused engine again.
  const std::vector<Group> staying = groups_in(low->quantization.value());
  std::size_t first = given_back(*low);
  while (first + 2 < end && std::ranges::count(staying, order[first].name, &Group::name) == 0) ++first;
  const auto count_to_leave = [&](double harm) {
    std::size_t count = first + 1;
    while (count + 1 < end && left[count] > harm) ++count;
    return count;
  };
  std::size_t count = count_to_leave((1 - kStandingOut) * left.at(first));
  if (high != nullptr) {
    count = count_to_leave(std::sqrt(left[first] * left.at(end)));
  } else if (count > first + std::max<std::size_t>(1, order.size() / 10) ||
             left[count] > (1 - kStandingOut) * left[first]) {
    const double excess = std::max(1.0, low->quantization.value().excess.value_or(1));
    count = count_to_leave(left[first] / std::pow(excess / kAimedShare, kHarmPerDrop));
  }
  // There is no use in an engine that has given back so much that it cannot be the fastest.
  double ms = low->gpu_ms.value_or(0) + order.at(first).gain_ms;
  for (std::size_t at = first + 1; at < count; ++at) {
    ms += order[at].gain_ms;
    if (ms > (1 - kLeastGainShare) * best_ms()) count = at;
  }
  for (const Group& group : std::span(order).first(count)) {
    ranked.spare(
        group.name, kForAccuracy,
        formatted("it does {} of the harm{}", format_percent(group.harm),
                  group.gain_ms > 0 ? formatted(", and would gain {} ms", format_ms(group.gain_ms)) : ""));
  }
  for (const NodeChoice& one : low->quantization.value().nodes) {
    if (one.spared == kForSpeed) ranked.spare(one.group, kForSpeed, one.why);
  }
  return ranked;
}

}  // namespace layerscope
