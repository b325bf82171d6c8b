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

void keep_work_of_windows(Trace& trace) {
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
    if (with_work.contains(call.correlation) || !is_kernel_launch(trace, call)) return false;
    const auto capture =
        std::lower_bound(captures.begin(), captures.end(), std::pair(call.thread, call.start));
    return capture == captures.end() || *capture > std::pair(call.thread, call.end);
  });
}

}  // namespace layerscope
