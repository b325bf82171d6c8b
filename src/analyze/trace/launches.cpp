#include "analyze/trace/launches.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/strings.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {
namespace {

CallKind kind_of_call(std::string_view name) {
  if (!name.starts_with("cu")) return {};
  return {.synchronises = contains(name, "Synchronize"),
          .times_work = contains(name, "EventSynchronize") || contains(name, "EventElapsedTime"),
          .copies = contains(name, "Memcpy"),
          .blocking_copy = contains(name, "Memcpy") && !contains(name, "Async"),
          .launches_graph = contains(name, "GraphLaunch")};
}

std::uint64_t correlation_key(std::uint32_t process, std::uint32_t correlation) {
  return std::uint64_t{process} << 32U | correlation;
}

}  // namespace

LaunchTimeline::LaunchTimeline(Trace& merged)
    : trace(merged),
      ranges(merged),
      on_host(std::ranges::none_of(merged.ops, is_compute) &&
              std::ranges::any_of(merged.ranges,
                                  [](const Range& range) { return range.kind == RangeKind::kOperator; })),
      ops(merged.ops),
      call_kinds(merged.strings.size()),
      builder_kernel(merged.strings.size()) {
  for (StringId id = 0; id < call_kinds.size(); ++id) call_kinds[id] = kind_of_call(trace.strings[id]);
  if (on_host) {
    use_host_operators();
    return;
  }
  std::vector<bool> described(trace.strings.size());
  for (const GpuOp& op : ops) {
    if (op.kind != GpuOpKind::kKernel || described[op.name]) continue;
    described[op.name] = true;
    builder_kernel[op.name] = describe_kernel(trace.strings[op.name]).builder_only;
  }
  find_calls();
  note_calls_between();
  group_graph_launches();
  adopt_orphans();
  follow_graphs();
}

void LaunchTimeline::use_host_operators() {
  // Operators nest, and each instant must count once: the outermost that is not a mere region.
  std::vector<bool> taken(trace.ranges.size());
  std::vector<std::int32_t> chosen;
  for (std::int32_t id = 0; id < ranges.size(); ++id) {
    const RangeNode& node = ranges[id];
    const bool inside = node.parent != kNoId && taken[static_cast<std::size_t>(node.parent)];
    const bool is_leaf = id + 1 == ranges.size() || ranges[id + 1].parent != id;
    const bool counts = node.role == RangeRole::kOperator && (is_leaf || ranges.range(id).op_type != 0 ||
                                                              contains(trace.strings[node.name], "::"));
    taken[static_cast<std::size_t>(id)] = inside || counts;
    if (counts && !inside) chosen.push_back(id);
  }
  std::ranges::stable_sort(chosen,
                           [&](auto a, auto b) { return ranges.range(a).start < ranges.range(b).start; });
  for (const std::int32_t id : chosen) {
    const Range& range = ranges.range(id);
    host_ops_.push_back({.start = range.start,
                         .end = range.end,
                         .process = range.process,
                         .name = ranges[id].name,
                         .owner = range.op_type != 0 ? ranges[id].name : 0});
    launches.push_back(
        {.time = range.start, .range = id, .origin = id, .thread = range.thread, .has_thread = true});
  }
  ops = host_ops_;
}

void LaunchTimeline::find_calls() {
  std::vector<std::pair<std::uint64_t, std::int32_t>> calls;
  calls.reserve(trace.calls.size());
  for (std::size_t id = 0; id < trace.calls.size(); ++id) {
    const ApiCall& call = trace.calls[id];
    if (call.correlation != 0) calls.emplace_back(correlation_key(call.process, call.correlation), id);
  }
  if (!std::ranges::is_sorted(calls)) std::ranges::sort(calls);

  launches.resize(ops.size());
  for (OpId id = 0; id < ops.size(); ++id) {
    const GpuOp& op = ops[id];
    Launch& launch = launches[id];
    launch.time = op.start;
    launch.stream = op.stream;
    launch.in_graph = op.graph_node != 0 || op.kind == GpuOpKind::kWholeGraph;
    const std::uint64_t key = correlation_key(op.process, op.correlation);
    auto found = std::lower_bound(calls.begin(), calls.end(), std::pair(key, kNoId));
    if (found == calls.end() || found->first != key) continue;
    // A runtime call and the driver call inside it can share an id. Ids also recur in traces that were
    // joined end to end, where the call meant is the last before the work.
    const auto after_op = std::partition_point(found, calls.end(), [&](const auto& entry) {
      return entry.first == key && call(entry.second).start <= op.start;
    });
    if (after_op - found > 1 && call((after_op - 1)->second).start > call(found->second).end)
      found = after_op - 1;
    const ApiCall& own = call(found->second);
    launch.call = found->second;
    launch.time = own.start;
    launch.thread = own.thread;
    launch.has_thread = true;
    launch.in_graph = launch.in_graph || call_kinds[own.name].launches_graph;
    launch.range = launch.origin = ranges.at(own.process, own.thread, own.start);
  }
}

void LaunchTimeline::note_calls_between() {
  std::vector<bool> launches_kernel(trace.calls.size());
  for (OpId id = 0; id < ops.size(); ++id) {
    if (launches[id].call != kNoId && is_compute(ops[id]))
      launches_kernel[static_cast<std::size_t>(launches[id].call)] = true;
  }
  std::vector<CallKind> earlier(trace.calls.size());
  CallKind seen;
  for (std::size_t id = 0; id < trace.calls.size(); ++id) {
    const ApiCall& own = trace.calls[id];
    if (id > 0 && (own.thread != trace.calls[id - 1].thread || own.process != trace.calls[id - 1].process))
      seen = {};
    earlier[id] = seen;
    const CallKind& kind = call_kinds[own.name];
    if (launches_kernel[id]) seen = {};
    seen.synchronises = seen.synchronises || kind.synchronises;
    seen.times_work = seen.times_work || kind.times_work;
  }
  for (Launch& launch : launches) {
    if (launch.call == kNoId) continue;
    const CallKind& kind = earlier[static_cast<std::size_t>(launch.call)];
    launch.after_sync = kind.synchronises;
    launch.after_timing = kind.times_work;
  }
}

// The nodes of one graph launch share its correlation id, which is all that shows it in a trace with no
// calls.
void LaunchTimeline::group_graph_launches() {
  std::vector<std::pair<std::uint64_t, OpId>> sharing;
  for (OpId id = 0; id < ops.size(); ++id) {
    if (ops[id].correlation != 0 && ops[id].owner == 0 &&
        (launches[id].in_graph || launches[id].call == kNoId)) {
      sharing.emplace_back(correlation_key(ops[id].process, ops[id].correlation), id);
    }
  }
  std::ranges::stable_sort(sharing);
  for (auto first = sharing.begin(); first != sharing.end();) {
    const auto last =
        std::find_if(first, sharing.end(), [&](const auto& entry) { return entry.first != first->first; });
    const Launch leader = launches[first->second];
    const bool is_graph =
        std::count_if(first, last, [&](const auto& entry) { return is_compute(ops[entry.second]); }) > 1;
    for (; first != last; ++first) {
      Launch& launch = launches[first->second];
      if (!is_graph) continue;
      launch.in_graph = true;
      launch.stream = leader.stream;
      if (launch.call == kNoId) launch.time = leader.time;
    }
  }
}

// Work whose call was not recorded goes with its neighbours in the stream, which runs in launch order.
void LaunchTimeline::adopt_orphans() {
  if (trace.calls.empty()) return;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, OpId> neighbours;
  const auto adopt = [&](OpId id, bool neighbour_is_later) {
    const auto stream = std::tuple(ops[id].process, ops[id].device, launches[id].stream);
    Launch& launch = launches[id];
    if (launch.has_thread) {
      neighbours[stream] = id;
    } else if (const auto neighbour = neighbours.find(stream); neighbour != neighbours.end()) {
      const Launch& known = launches[neighbour->second];
      launch.thread = known.thread;
      launch.has_thread = true;
      if (neighbour_is_later) launch.time = std::min(launch.time, known.time);
    }
  };
  for (auto id = static_cast<OpId>(ops.size()); id-- > 0;) adopt(id, true);
  for (OpId id = 0; id < ops.size(); ++id) adopt(id, false);
}

// A graph launch runs no host code, so a node's ranges are those that were open when it was captured.
void LaunchTimeline::follow_graphs() {
  std::map<std::pair<std::uint32_t, std::uint64_t>, const GraphNode*> nodes;
  for (const GraphNode& node : trace.graph_nodes) {
    // A clone is reported twice, as created and as cloned.
    const GraphNode*& entry = nodes[{node.process, node.id}];
    if (entry == nullptr || (entry->original == 0 && node.original != 0)) entry = &node;
  }
  constexpr int kLongestCloneChain = 64;
  for (OpId id = 0; id < ops.size(); ++id) {
    if (ops[id].graph_node == 0 || ops[id].kind == GpuOpKind::kWholeGraph) continue;
    auto found = nodes.find({ops[id].process, ops[id].graph_node});
    for (int step = 0; step < kLongestCloneChain && found != nodes.end() && found->second->original != 0;
         ++step) {
      found = nodes.find({ops[id].process, found->second->original});
    }
    if (found == nodes.end() || found->second->original != 0) continue;
    const GraphNode& captured = *found->second;
    const std::int32_t origin = ranges.at(captured.process, captured.thread, captured.time);
    if (origin != kNoId) launches[id].origin = origin;
  }
}

StringId LaunchTimeline::layer_name(OpId op) const {
  const std::int32_t layer = layer_range(op);
  return layer != kNoId ? ranges[layer].name : ops[op].owner;
}

bool LaunchTimeline::is_builders(OpId op) const {
  return builder_kernel[ops[op].name] || (launches[op].range != kNoId && ranges[launches[op].range].building);
}

std::size_t LaunchTimeline::window_of(OpId op) const {
  const auto later = std::upper_bound(
      trace.windows.begin(), trace.windows.end(), std::pair(ops[op].process, launches[op].time),
      [](const auto& key, const Window& window) { return key < std::pair(window.process, window.start); });
  return static_cast<std::size_t>(later - trace.windows.begin());
}

}  // namespace layerscope
