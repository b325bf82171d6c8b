#include "analyze/diff/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analyze/diff/judge.hpp"
#include "analyze/diff/pairing.hpp"
#include "base/error.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// With less of the time than this surely matched, the runs are probably of different models.
constexpr double kLeastSureShare = 0.5;

// The layers of all runs, numbered one after another, and the groups that they fall into.
class RunGrouping {
 public:
  explicit RunGrouping(const std::vector<Outline>& outlines)
      : outlines_(outlines), starts_(starts_of(outlines)), sets_(starts_.back()) {
    for (std::size_t run = 1; run < outlines.size(); ++run) join(0, run);
    // What the first run lacks may still be shared by later ones.
    for (std::size_t run = 2; run < outlines.size(); ++run) join(run - 1, run);
  }

  std::vector<DiffGroup> groups() {
    std::vector<DiffGroup> groups;
    std::vector<std::size_t> group_of_root(starts_.back());
    for (std::size_t run = 0; run < outlines_.size(); ++run) {
      for (std::size_t id = 0; id < outlines_[run].size(); ++id) {
        const std::size_t root = sets_.root(starts_[run] + id);
        if (root == starts_[run] + id) {
          group_of_root[root] = groups.size();
          groups.emplace_back().sides.resize(outlines_.size());
        }
        const Layer& layer = *outlines_[run][id].layer;
        DiffSide& side = groups[group_of_root[root]].sides[run];
        side.layers.push_back(static_cast<int>(id));
        side.names.push_back(layer.name);
        side.ms += layer.mean_ms.value_or(0);
      }
    }
    // A group is as sure as its least sure link.
    std::ranges::stable_sort(joins_, [](const auto& a, const auto& b) { return a.second < b.second; });
    for (const auto& [member, how] : joins_) {
      groups[group_of_root[sets_.root(member)]].matched_by = how;
    }
    return groups;
  }

 private:
  static std::vector<std::size_t> starts_of(const std::vector<Outline>& outlines) {
    std::vector<std::size_t> starts{0};
    for (const Outline& outline : outlines) starts.push_back(starts.back() + outline.size());
    return starts;
  }

  void join(std::size_t first, std::size_t second) {
    const auto member = [&](Place place) {
      return starts_[place.side == 0 ? first : second] + static_cast<std::size_t>(place.id);
    };
    for (const Link& link : match_layers(outlines_[first], outlines_[second])) {
      const std::size_t a = member(link.a), b = member(link.b);
      if (first > 0 && std::min(sets_.root(a), sets_.root(b)) < starts_[1]) continue;
      sets_.merge(a, b);
      joins_.emplace_back(a, link.how);
    }
  }

  const std::vector<Outline>& outlines_;
  std::vector<std::size_t> starts_;
  DisjointSets sets_;
  std::vector<std::pair<std::size_t, MatchedBy>> joins_;
};

// The slowest working layer of the run that has the group in the fewest pieces, the latest such run.
std::string name_group(const DiffGroup& group, const std::vector<Outline>& outlines) {
  std::size_t run = 0;
  for (std::size_t other = 1; other < group.sides.size(); ++other) {
    const std::size_t pieces = group.sides[other].layers.size(), fewest = group.sides[run].layers.size();
    if (fewest == 0 || (pieces > 0 && pieces <= fewest)) run = other;
  }
  const auto weight = [&](int id) {
    const OutlineLayer& one = outlines[run][static_cast<std::size_t>(id)];
    return std::pair(one.works, one.layer->mean_ms);
  };
  const std::vector<int>& layers = group.sides[run].layers;
  const auto slowest = std::ranges::max_element(layers, [&](int a, int b) { return weight(a) < weight(b); });
  return group.sides[run].names[static_cast<std::size_t>(slowest - layers.begin())];
}

double range_of(const DiffGroup& group) {
  const auto [least, most] =
      std::minmax_element(group.sides.begin(), group.sides.end(),
                          [](const DiffSide& a, const DiffSide& b) { return a.ms < b.ms; });
  return most->ms - least->ms;
}

std::vector<DiffCause> sum_by_cause(const std::vector<DiffGroup>& groups) {
  std::vector<DiffCause> causes;
  for (const DiffGroup& group : groups) {
    auto sum = std::ranges::find_if(causes, [&](const DiffCause& one) { return one.cause == group.cause; });
    if (sum == causes.end()) sum = causes.insert(sum, {group.cause, 0, 0});
    sum->delta_ms += group.delta_ms;
    ++sum->groups;
  }
  std::ranges::stable_sort(causes, [](const DiffCause& a, const DiffCause& b) {
    return std::abs(a.delta_ms) > std::abs(b.delta_ms);
  });
  return causes;
}

void warn_if_unrelated(Diff& diff) {
  double sure_ms = 0;
  for (const DiffGroup& group : diff.groups) {
    const DiffSide &before = group.sides.front(), &after = group.sides.back();
    const bool paired =
        !before.layers.empty() && !after.layers.empty() && group.matched_by != MatchedBy::kPosition;
    if (paired || group.cause == Cause::kReformat) sure_ms += before.ms + after.ms;
  }
  const double all_ms = diff.runs.front().total_ms + diff.runs.back().total_ms;
  if (sure_ms >= kLeastSureShare * all_ms) return;
  diff.warnings.push_back(
      formatted("Only {} of the time could be matched by names or shapes; the rest is paired by order or not "
                "at all. If the runs are of one model, add each engine's layer information.",
                format_percent(sure_ms / all_ms)));
}

}  // namespace

Diff diff_profiles(const Profile& before, const Profile& after) { return diff_profiles({&before, &after}); }

Diff diff_profiles(const std::vector<const Profile*>& profiles) {
  if (profiles.size() < 2) throw Error("A diff needs two runs or more.");
  Diff diff;
  diff.runs = summarize_runs(profiles);
  std::vector<Outline> outlines;
  for (std::size_t run = 0; run < profiles.size(); ++run) {
    if (!profiles[run]->total_ms) {
      throw Error(
          diff.runs[run].label, "", "it has layers but no times to compare",
          "Add the run's profile (trtexec --exportProfile or --dumpProfile), giving each side's files as a "
          "folder or with --before and --after");
    }
    outlines.push_back(outline_of(*profiles[run]));
  }
  diff.groups = RunGrouping(outlines).groups();
  const ComparedRun before{*profiles.front(), outlines.front(), diff.runs.front()};
  const ComparedRun after{*profiles.back(), outlines.back(), diff.runs.back()};
  for (DiffGroup& group : diff.groups) {
    group.name = name_group(group, outlines);
    group.delta_ms = group.sides.back().ms - group.sides.front().ms;
    explain_group(group, before, after);
  }
  std::ranges::stable_sort(diff.groups,
                           [](const DiffGroup& a, const DiffGroup& b) { return range_of(a) > range_of(b); });
  diff.causes = sum_by_cause(diff.groups);
  diff.gate = measure_gate(before.profile, after.profile);
  tabulate_runs(profiles, diff);
  warn_of_unlike_runs(profiles, diff);
  warn_if_unrelated(diff);
  return diff;
}

}  // namespace layerscope
