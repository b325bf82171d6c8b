#include "analyze/diff/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analyze/diff/judge.hpp"
#include "analyze/diff/pairing.hpp"
#include "analyze/layers/open_regions.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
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
        // A kernel's name recurs in every block, so a step goes by its node.
        side.names.push_back(layer.is_step && !layer.sources.empty() ? main_source(layer) : layer.name);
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
  return label_of(*outlines[run][static_cast<std::size_t>(*slowest)].layer);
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
    sum->delta_ms = change_between(-sum->delta_ms, group.delta_ms);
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
  const double all_ms = diff.before_ms().value_or(0) + diff.after_ms().value_or(0);
  if (sure_ms >= kLeastSureShare * all_ms) return;
  diff.warnings.push_back(
      formatted("Only {} of the time could be matched by names or shapes; the rest is paired by order or not "
                "at all. If the runs are of one model, add each engine's layer information.",
                format_percent(sure_ms / all_ms)));
}

std::vector<DiffGroup> compare_layers(const std::vector<const Profile*>& profiles, const Diff& diff) {
  std::vector<Outline> outlines;
  for (const Profile* profile : profiles) outlines.push_back(outline_of(*profile));
  std::vector<DiffGroup> groups = RunGrouping(outlines).groups();
  const ComparedRun before{*profiles.front(), outlines.front(), diff.runs.front()};
  const ComparedRun after{*profiles.back(), outlines.back(), diff.runs.back()};
  for (DiffGroup& group : groups) {
    group.name = name_group(group, outlines);
    for (DiffSide& side : group.sides) side.ms = diff.timed ? side.ms : 0;
    group.delta_ms = change_between(group.sides.front().ms, group.sides.back().ms);
    explain_group(group, before, after, diff.timed);
  }
  std::ranges::stable_sort(groups, std::greater{}, range_of);
  return groups;
}

// Empty unless every run's regions can be opened, and some run has one.
std::vector<DiffGroup> compare_kernels(std::vector<const Profile*> profiles, Diff& diff) {
  const auto stays_shut = [](const Layer& layer) {
    return layer.name.starts_with("{ForeignNode[") && !has_placed_steps(layer);
  };
  if (std::ranges::any_of(
          profiles, [&](const Profile* profile) { return std::ranges::any_of(profile->layers, stays_shut); }))
    return {};
  std::vector<std::optional<OpenedProfile>> opened;
  for (const Profile* profile : profiles) opened.push_back(open_regions(*profile));
  if (std::ranges::none_of(opened, &std::optional<OpenedProfile>::has_value)) return {};
  for (std::size_t run = 0; run < profiles.size(); ++run) {
    if (const auto& one = opened[run]) profiles[run] = &one->profile;
  }
  std::vector<DiffGroup> groups = compare_layers(profiles, diff);
  find_quantization_changes(groups, *profiles.front(), *profiles.back(), diff);
  for (DiffGroup& group : groups) {
    for (std::size_t run = 0; run < profiles.size(); ++run) {
      const auto& one = opened[run];
      for (int& id : group.sides[run].layers) id = one ? one->layer_ids[id] : id;
    }
  }
  return groups;
}

}  // namespace

Diff diff_profiles(const Profile& before, const Profile& after) { return diff_profiles({&before, &after}); }

Diff diff_profiles(const std::vector<const Profile*>& profiles) {
  if (profiles.size() < 2) throw Error("A diff needs two runs or more.");
  Diff diff;
  diff.runs = summarize_runs(profiles);
  diff.timed =
      std::ranges::all_of(profiles, [](const Profile* profile) { return profile->total_ms.has_value(); });
  diff.setup = find_setup_changes(*profiles.front(), *profiles.back(), diff);
  diff.gate = measure_gate(*profiles.front(), *profiles.back(), diff);
  const auto bare = std::ranges::find_if(profiles, [&](const Profile* profile) {
    return profile->layers.empty() || profile->model_only != profiles.front()->model_only;
  });
  if (bare != profiles.end() && diff.gate.measure.empty()) {
    throw Error(diff.runs[bare - profiles.begin()].label, "",
                "it shares neither layers nor a latency with the other run",
                "Give the same kinds of file for each side, as a folder or with --before and --after");
  }
  if (bare == profiles.end()) {
    diff.groups = compare_layers(profiles, diff);
    diff.kernel_groups = compare_kernels(profiles, diff);
    if (diff.kernel_groups.empty())
      find_quantization_changes(diff.groups, *profiles.front(), *profiles.back(), diff);
    diff.causes = sum_by_cause(diff.kernel_groups.empty() ? diff.groups : diff.kernel_groups);
  }
  compare_stages(profiles, diff);
  warn_of_unlike_runs(profiles, diff);
  if (!diff.timed) return diff;
  tabulate_runs(profiles, diff);
  warn_if_unrelated(diff);
  return diff;
}

}  // namespace layerscope
