#include "analyze/trace/find_runs.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analyze/trace/lanes.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kShortestLoop = 4;  // two kernels, twice

// The work of one range, as a stretch of a lane.
struct Holder {
  std::int32_t range = kNoId;
  const Lane* lane = nullptr;
  Span span;

  [[nodiscard]] std::span<const OpId> ops() const {
    return std::span(*lane).subspan(span.begin, span.size());
  }
};

class RangeChooser {
 public:
  RangeChooser(LaunchTimeline& timeline, const std::vector<Lane>& lanes)
      : timeline_(timeline), ranges_(timeline.ranges), lanes_(lanes), kernels_(timeline.trace.ranges.size()) {
    for (OpId id = 0; id < timeline.ops.size(); ++id) {
      if (timeline.launches[id].range != kNoId && is_compute(timeline.ops[id]))
        ++kernels_in(timeline.launches[id].range);
    }
    for (std::int32_t id = ranges_.size() - 1; id >= 0; --id) {
      if (ranges_[id].parent != kNoId) kernels_in(ranges_[id].parent) += kernels_in(id);
    }
  }

  std::vector<Holder> choose() {
    ignore_wrappers_of_marks();
    ignore_loops([&](std::int32_t id) { return ranges_[id].role == RangeRole::kHinted; });
    std::vector<Holder> chosen = outermost([&](std::int32_t id) {
      return !ranges_[id].building &&
             (ranges_[id].role == RangeRole::kEnqueue || ranges_[id].role == RangeRole::kHinted);
    });
    std::unordered_set<const Lane*> settled;
    for (const Holder& holder : chosen) settled.insert(holder.lane);

    std::unordered_map<StringId, int> uses;
    for (std::int32_t id = 0; id < ranges_.size(); ++id) {
      if (ranges_[id].role == RangeRole::kUser && kernels_in(id) > 0) ++uses[family_of(id)];
    }
    const auto recurs = [&](std::int32_t id) {
      return ranges_[id].role == RangeRole::kUser && kernels_in(id) > 0 && uses[family_of(id)] > 1;
    };
    ignore_loops(recurs);
    const std::vector<Holder> tops = outermost(recurs);
    for (auto first = tops.begin(); first != tops.end();) {
      const auto last =
          std::find_if(first, tops.end(), [&](const Holder& top) { return top.lane != first->lane; });
      if (!settled.contains(first->lane)) add_whole_models({first, last}, chosen);
      first = last;
    }
    return chosen;
  }

 private:
  using Test = std::function<bool(std::int32_t)>;

  std::size_t& kernels_in(std::int32_t id) { return kernels_[static_cast<std::size_t>(id)]; }

  // Ranges whose names differ only in their numbers, such as "frame 12" and "frame 13".
  StringId family_of(std::int32_t id) {
    const auto [entry, is_new] = families_.try_emplace(ranges_[id].name);
    if (is_new) {
      std::string stem = timeline_.trace.strings[ranges_[id].name];
      std::erase_if(stem, is_digit);
      entry->second = stems_.intern(stem);
    }
    return entry->second;
  }

  std::vector<Holder> outermost(const Test& test) {
    std::vector<std::int32_t> top(kernels_.size(), kNoId);
    for (std::int32_t id = 0; id < ranges_.size(); ++id) {
      const std::int32_t above =
          ranges_[id].parent == kNoId ? kNoId : top[static_cast<std::size_t>(ranges_[id].parent)];
      top[static_cast<std::size_t>(id)] = above == kNoId && kernels_in(id) > 0 && test(id) ? id : above;
    }
    std::vector<Holder> holders;
    for (const Lane& lane : lanes_) {
      for (std::size_t at = 0; at < lane.size(); ++at) {
        const std::int32_t inner = timeline_.launches[lane[at]].range;
        const std::int32_t range = inner == kNoId ? kNoId : top[static_cast<std::size_t>(inner)];
        if (range == kNoId) continue;
        if (holders.empty() || holders.back().range != range || holders.back().lane != &lane) {
          holders.push_back({range, &lane, {at, at}});
        }
        holders.back().span.end = at + 1;
      }
    }
    return holders;
  }

  // "step" around TensorRT's own range, or "run" around "inference", is not the inference.
  void ignore_wrappers_of_marks() {
    std::vector<std::size_t> marked(kernels_.size());
    std::vector<bool> holds_enqueue(kernels_.size());
    std::vector<StringId> inner_family(kernels_.size());
    for (std::int32_t id = ranges_.size() - 1; id >= 0; --id) {
      RangeNode& node = ranges_[id];
      const auto at = static_cast<std::size_t>(id);
      if (node.role == RangeRole::kHinted && kernels_in(id) > 0) {
        if (holds_enqueue[at] ||
            (is_nearly_all(marked[at], kernels_in(id)) && inner_family[at] != family_of(id))) {
          node.role = RangeRole::kIgnored;
        } else {
          marked[at] = kernels_in(id);
          inner_family[at] = family_of(id);
        }
      }
      if (node.parent == kNoId) continue;
      const auto parent = static_cast<std::size_t>(node.parent);
      marked[parent] += marked[at];
      if (marked[at] > 0) inner_family[parent] = inner_family[at];
      if (holds_enqueue[at] || (node.role == RangeRole::kEnqueue && kernels_in(id) > 0))
        holds_enqueue[parent] = true;
    }
  }

  // A range around the whole timing loop holds one sequence many times. The last of each name is looked at.
  void ignore_loops(const Test& test) {
    constexpr int kMostLevels = 3;
    for (int level = 0; level < kMostLevels; ++level) {
      std::map<StringId, std::pair<Holder, int>> last;
      for (const Holder& holder : outermost(test)) {
        auto& [latest, count] = last[family_of(holder.range)];
        latest = holder;
        ++count;
      }
      std::unordered_set<StringId> loops;
      for (const auto& [family, entry] : last) {
        const auto& [holder, count] = entry;
        if (holder.span.size() >= kShortestLoop &&
            is_loop(make_sequence(timeline_, holder.ops()).steps, count > 1))
          loops.insert(family);
      }
      if (loops.empty()) return;
      for (std::int32_t id = 0; id < ranges_.size(); ++id) {
        if (test(id) && loops.contains(family_of(id))) ranges_[id].role = RangeRole::kIgnored;
      }
    }
  }

  // Whether the host waits, or copies, between this range's work and the next kernel.
  [[nodiscard]] bool waits_after(const Holder& holder) const {
    const Lane& lane = *holder.lane;
    std::size_t at = holder.span.end - 1;
    if (is_compute(timeline_.ops[lane[at]])) ++at;
    for (; at < lane.size(); ++at) {
      if (is_transfer(timeline_.ops[lane[at]])) return true;
      if (is_compute(timeline_.ops[lane[at]])) return timeline_.launches[lane[at]].after_sync;
    }
    return true;
  }

  // A thread that does nothing but run a few large ranges over and over is running that many models,
  // whatever the ranges are called.
  void add_whole_models(std::span<const Holder> tops, std::vector<Holder>& chosen) {
    constexpr std::size_t kMostModels = 4;
    constexpr std::size_t kLeastKernels = 5;
    std::unordered_set<StringId> names;
    std::unordered_set<StringId> families;
    std::size_t waits = 0;
    std::size_t held = 0;
    std::size_t small = 0;
    std::size_t plain = 0;
    for (const Holder& top : tops) {
      names.insert(ranges_[top.range].name);
      families.insert(family_of(top.range));
      waits += waits_after(top) ? 1 : 0;
      held += kernels_in(top.range);
      small += kernels_in(top.range) < kLeastKernels ? 1 : 0;
      plain += ranges_[top.range].has_layers ? 0 : 1;
    }
    const Holder all{kNoId, tops.front().lane, {tops.front().span.begin, tops.back().span.end}};
    const auto ops = all.ops();
    const auto kernels = static_cast<std::size_t>(
        std::ranges::count_if(ops, [&](OpId id) { return is_compute(timeline_.ops[id]); }));
    const bool awaited = families.size() <= kMostModels && is_almost_always(waits, tops.size()) &&
                         is_nearly_all(held, kernels);
    const bool back_to_back = names.size() <= kMostModels && 2 * names.size() <= tops.size() &&
                              held == kernels && (plain == 0 || names.size() == 1);
    if (small <= 2 && 2 * small < tops.size() && (awaited || back_to_back)) extend(chosen, tops);
  }

  LaunchTimeline& timeline_;
  RangeTree& ranges_;
  const std::vector<Lane>& lanes_;
  std::vector<std::size_t> kernels_;  // in each range, with those inside it
  std::unordered_map<StringId, StringId> families_;
  StringPool stems_;
};

}  // namespace

std::vector<Run> find_marked_runs(LaunchTimeline& timeline, const std::vector<Lane>& lanes) {
  std::vector<Run> runs;
  std::vector<bool> taken(timeline.ops.size());
  for (const Holder& holder : RangeChooser(timeline, lanes).choose()) {
    RangeNode& node = timeline.ranges[holder.range];
    Run run = make_run(timeline, holder.ops(),
                       node.role == RangeRole::kEnqueue ? Bounds::kEnqueueRange : Bounds::kUserRange);
    if (run.kernels.empty()) continue;
    node.is_inference = true;
    run.range = holder.range;
    for (const OpId id : run.ops) taken[id] = true;
    runs.push_back(std::move(run));
  }
  timeline.ranges.assign_layers();

  for (const Lane& lane : lanes) {
    for (auto first = lane.begin(); first != lane.end();) {
      const auto last = std::find_if(first + 1, lane.end(), [&](OpId id) {
        return !timeline.launches[id].in_graph ||
               timeline.launches[id].time != timeline.launches[*first].time ||
               timeline.ops[id].correlation != timeline.ops[*first].correlation;
      });
      if (timeline.launches[*first].in_graph && !taken[*first] && !timeline.is_builders(*first)) {
        Run run = make_run(timeline, {first, last}, Bounds::kGraphLaunch);
        if (!run.kernels.empty()) runs.push_back(std::move(run));
      }
      first = last;
    }
  }
  return runs;
}

}  // namespace layerscope
