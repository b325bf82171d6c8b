#include "read/recording/recorded_windows.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace layerscope {
namespace {

bool is_graph_launch(const Trace& trace, const ApiCall& call) {
  return trace.strings[call.name].starts_with("cuGraphLaunch");
}

bool is_kernel_launch(const Trace& trace, const ApiCall& call) {
  return trace.strings[call.name].starts_with("cuLaunchKernel");
}

std::unordered_set<std::uint32_t> correlations_with_work(const Trace& trace) {
  std::unordered_set<std::uint32_t> correlations;
  for (const GpuOp& op : trace.ops) correlations.insert(op.correlation);
  return correlations;
}

std::optional<std::size_t> window_holding(const std::vector<Window>& windows, const ApiCall& call) {
  const auto after =
      std::ranges::partition_point(windows, [&](const Window& window) { return window.start <= call.start; });
  if (after == windows.begin() || call.end > std::prev(after)->end) return std::nullopt;
  return static_cast<std::size_t>(after - windows.begin()) - 1;
}

// The first window after the first in which a graph's launch has no work of its own, while some graph's work
// has no launch there. A graph may hold no work at all, so the first sign is not enough.
std::optional<std::size_t> first_window_with_wrong_ids(const Trace& trace, Nanoseconds until,
                                                       const std::vector<std::uint32_t>& untimed) {
  const std::vector<Window>& windows = trace.windows;
  auto unclaimed = correlations_with_work(trace);
  unclaimed.insert(untimed.begin(), untimed.end());
  std::vector<bool> lacks_work(windows.size());
  std::unordered_map<std::uint32_t, std::size_t> launched_in;
  for (const ApiCall& call : trace.calls) {
    if (call.end > until || !is_graph_launch(trace, call)) continue;
    const std::optional<std::size_t> window = window_holding(windows, call);
    if (!window) continue;
    if (unclaimed.erase(call.correlation) == 0) lacks_work[*window] = true;
    launched_in.try_emplace(call.correlation, *window);
  }
  std::optional<std::size_t> first;
  for (const GpuOp& op : trace.ops) {
    const auto later =
        std::ranges::partition_point(windows, [&](const Window& window) { return window.start <= op.start; });
    if (op.graph_node == 0 || later - windows.begin() < 2) continue;
    const auto window = static_cast<std::size_t>(later - windows.begin()) - 1;
    const auto launch = launched_in.find(op.correlation);
    const bool is_stray = launch == launched_in.end() || launch->second != window;
    if (lacks_work[window] && is_stray) first = std::min(first.value_or(window), window);
  }
  return first;
}

}  // namespace

Nanoseconds complete_until(const Trace& trace, Nanoseconds end) {
  const auto with_work = correlations_with_work(trace);
  const ApiCall* last = nullptr;
  for (const ApiCall& call : trace.calls) {
    if (with_work.contains(call.correlation) && (last == nullptr || call.start > last->start)) last = &call;
  }
  if (last == nullptr) return end;
  if (is_graph_launch(trace, *last)) return std::min(end, last->start - 1);  // some nodes may be missing
  for (const ApiCall& call : trace.calls) {
    if (call.start > last->start && (is_kernel_launch(trace, call) || is_graph_launch(trace, call))) {
      end = std::min(end, call.start - 1);
    }
  }
  return end;
}

void cut_overwritten_graph_launches(Trace& trace) {
  std::unordered_map<std::uint32_t, const GpuOp*> last_nodes;  // by correlation
  for (const GpuOp& op : trace.ops) {
    if (op.graph_node == 0) continue;
    const GpuOp*& last = last_nodes[op.correlation];
    if (last == nullptr || op.end > last->end) last = &op;
  }
  // By window and graph, whose id is the upper half of its nodes'.
  std::map<std::pair<std::size_t, std::uint64_t>, Nanoseconds> last_late_launches;
  for (const ApiCall& call : trace.calls) {
    const auto node = last_nodes.find(call.correlation);
    const std::optional<std::size_t> window = window_holding(trace.windows, call);
    if (node == last_nodes.end() || !window || node->second->end <= trace.windows[*window].end) continue;
    Nanoseconds& start = last_late_launches[{*window, node->second->graph_node >> 32U}];
    start = std::max(start, call.start);
  }
  for (const auto& [place, start] : last_late_launches) {
    Window& window = trace.windows[place.first];
    window.end = std::clamp(start - 1, window.start, window.end);
  }
}

std::int64_t drop_windows_with_wrong_ids(Trace& trace, Nanoseconds until,
                                         const std::vector<std::uint32_t>& untimed) {
  const std::optional<std::size_t> first = first_window_with_wrong_ids(trace, until, untimed);
  if (!first) return 0;
  const auto dropped = static_cast<std::int64_t>(trace.windows.size() - *first);
  trace.windows.resize(*first);
  // Later work may bear the id of a launch that stays, so the recording ends here as if it were cut short.
  Window& last = trace.windows.back();
  std::erase_if(trace.ops, [&](const GpuOp& op) { return op.start > last.end; });
  last.end = std::max(last.start, complete_until(trace, last.end));
  return dropped;
}

std::int64_t cut_out_untimed_launches(Trace& trace, const std::vector<std::uint32_t>& untimed) {
  std::vector<std::pair<Nanoseconds, Nanoseconds>> gaps;
  std::unordered_set<std::uint32_t> launched;
  for (const ApiCall& call : trace.calls) {
    if (!std::ranges::binary_search(untimed, call.correlation) || !window_holding(trace.windows, call))
      continue;
    gaps.emplace_back(call.start, call.end);
    launched.insert(call.correlation);
  }
  std::ranges::sort(gaps);
  std::vector<Window> parts;
  auto gap = gaps.begin();
  for (Window rest : trace.windows) {
    for (; gap != gaps.end() && gap->first <= rest.end; ++gap) {
      if (gap->first > rest.start)
        parts.push_back({.start = rest.start, .end = gap->first - 1, .process = rest.process});
      rest.start = std::clamp(gap->second + 1, rest.start, rest.end);
    }
    parts.push_back(rest);
  }
  trace.windows = std::move(parts);
  return std::ranges::count_if(untimed, [&](std::uint32_t id) { return launched.contains(id); });
}

void keep_work_of_windows(Trace& trace) {
  std::ranges::copy_if(trace.calls, std::back_inserter(trace.host.rest_calls), [&](const ApiCall& call) {
    return !window_holding(trace.windows, call) && window_holding(trace.host.rest_windows, call);
  });
  std::erase_if(trace.calls, [&](const ApiCall& call) { return !window_holding(trace.windows, call); });
  std::unordered_set<std::uint32_t> launched;
  for (const ApiCall& call : trace.calls) launched.insert(call.correlation);
  std::erase_if(trace.ops, [&](const GpuOp& op) { return !launched.contains(op.correlation); });
}

std::int64_t count_launches_without_work(const Trace& trace) {
  const auto with_work = correlations_with_work(trace);
  std::vector<std::pair<std::uint32_t, Nanoseconds>> captures;
  captures.reserve(trace.graph_nodes.size());
  for (const GraphNode& node : trace.graph_nodes) captures.emplace_back(node.thread, node.time);
  std::ranges::sort(captures);
  return std::ranges::count_if(trace.calls, [&](const ApiCall& call) {
    if (with_work.contains(call.correlation)) return false;
    if (!is_kernel_launch(trace, call) && !is_graph_launch(trace, call)) return false;
    const auto capture =
        std::lower_bound(captures.begin(), captures.end(), std::pair(call.thread, call.start));
    return capture == captures.end() || *capture > std::pair(call.thread, call.end);
  });
}

}  // namespace layerscope
