#include "analyze/trace/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// What tells whether two files hold one run, two parts of a run, or two runs.
struct Footprint {
  Nanoseconds first = INT64_MAX, last = INT64_MIN;
  std::size_t kernels = 0, events = 0;
  double kernel_time = 0;
  std::set<std::uint32_t> processes;
};

Footprint footprint_of(const Trace& trace) {
  Footprint footprint;
  footprint.events = trace.ops.size() + trace.calls.size() + trace.ranges.size();
  const auto note = [&](const auto& event) {
    footprint.first = std::min(footprint.first, event.start);
    footprint.last = std::max(footprint.last, event.end);
    footprint.processes.insert(event.process);
  };
  for (const Range& range : trace.ranges) note(range);
  for (const GpuOp& op : trace.ops) {
    note(op);
    if (op.kind != GpuOpKind::kKernel) continue;
    ++footprint.kernels;
    footprint.kernel_time += static_cast<double>(op.end) - static_cast<double>(op.start);
  }
  return footprint;
}

bool is_same_work(const Footprint& a, const Footprint& b, bool same_format) {
  if (same_format)
    return a.first == b.first && a.last == b.last && a.processes == b.processes && a.events == b.events;
  return a.kernels > 0 && a.kernels == b.kernels &&
         std::abs(a.kernel_time - b.kernel_time) <= 1e-3 * a.kernel_time;
}

bool shares_a_process(const Footprint& a, const Footprint& b) {
  return std::ranges::any_of(b.processes, [&](auto id) { return a.processes.contains(id); });
}

// `taken` holds the process ids in use. An id that comes again, as after exec, is another process.
void append_trace(Trace& whole, const Trace& part, std::set<std::uint32_t>& taken) {
  std::vector<StringId> ids(part.strings.size());
  for (StringId id = 0; id < ids.size(); ++id) ids[id] = whole.strings.intern(part.strings[id]);
  std::map<std::uint32_t, std::uint32_t> processes;
  const auto append = [&](auto& to, const auto& from, auto rename) {
    for (auto event : from) {
      const auto [entry, is_new] = processes.try_emplace(event.process, event.process);
      while (is_new && !taken.insert(entry->second).second) entry->second += (1U << 24U) + 1;
      event.process = entry->second;
      rename(event);
      to.push_back(event);
    }
  };
  append(whole.ops, part.ops,
         [&](GpuOp& op) { std::tie(op.name, op.owner) = std::pair(ids[op.name], ids[op.owner]); });
  append(whole.calls, part.calls, [&](ApiCall& call) { call.name = ids[call.name]; });
  append(whole.ranges, part.ranges, [&](Range& range) {
    for (StringId* id : {&range.name, &range.domain, &range.op_type}) *id = ids[*id];
  });
  append(whole.graph_nodes, part.graph_nodes, [](GraphNode&) {});
  append(whole.watched, part.watched, [](WatchedInference&) {});
  append(whole.windows, part.windows, [](Window&) {});
  append(whole.host.functions, part.host.functions, [&](FunctionCall& call) {
    std::tie(call.name, call.file) = std::pair(ids[call.name], ids[call.file]);
  });
  append(whole.host.python_loops, part.host.python_loops, [](PythonLoop&) {});
  append(whole.host.cpu_marks, part.host.cpu_marks, [](CpuMark&) {});
  append(whole.host.rest_calls, part.host.rest_calls, [&](ApiCall& call) { call.name = ids[call.name]; });
  append(whole.host.rest_windows, part.host.rest_windows, [](Window&) {});
  append(whole.host.python_windows, part.host.python_windows, [](Window&) {});
  whole.coarse_starts = whole.coarse_starts || part.coarse_starts;
}

std::shared_ptr<Trace> join_traces(const std::vector<Evidence*>& files, std::vector<std::string>& warnings) {
  std::vector<std::pair<Footprint, Evidence*>> parts;
  parts.reserve(files.size());
  for (Evidence* file : files) parts.emplace_back(footprint_of(*file->trace), file);
  std::ranges::stable_sort(parts, [](auto& a, auto& b) { return a.first.events > b.first.events; });

  const auto& [richest, base] = parts.front();
  std::set<std::uint32_t> taken = richest.processes;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto& [footprint, file] = parts[i];
    const bool same_format = file->file.format == base->file.format;
    if (is_same_work(richest, footprint, same_format)) {
      warnings.push_back(formatted("{} holds the same work as {}, so it was not counted again.",
                                   quoted_name(file->file.path), quoted_name(base->file.path)));
      continue;
    }
    // A recording has a file for each process. Other tools' files must be different processes at one time.
    const bool concurrent = footprint.first <= richest.last && richest.first <= footprint.last;
    if (!same_format ||
        (file->file.format != "recording" && (!concurrent || shares_a_process(richest, footprint)))) {
      throw Error(file->file.path, "",
                  formatted("this trace and {} are of different runs", quoted_name(base->file.path)),
                  "Show one at a time, or compare them with `layerscope diff`");
    }
    append_trace(*base->trace, *file->trace, taken);
    file->trace = std::make_shared<Trace>();
  }
  return base->trace;
}

// Moves the first event to time 0, and returns how many events had impossible times and were dropped.
std::size_t rebase(Trace& trace) {
  // CUPTI gives a record that it could not time a start and an end of 0.
  const auto impossible = [](const auto& event) {
    return event.end < event.start || (event.start == 0 && event.end == 0);
  };
  std::size_t dropped = std::erase_if(trace.ops, impossible) + std::erase_if(trace.calls, impossible);
  dropped += std::erase_if(trace.ranges, [](const Range& range) { return range.end < range.start; });

  // A wild time must not become the origin, so times are judged from the middle event's.
  const Nanoseconds middle = !trace.ops.empty()      ? trace.ops[trace.ops.size() / 2].start
                             : !trace.ranges.empty() ? trace.ranges[trace.ranges.size() / 2].start
                                                     : 0;
  const auto far = [&](Nanoseconds time) {
    return std::abs(static_cast<double>(time) - static_cast<double>(middle)) >
           static_cast<double>(kLatestTime) / 4;
  };
  Nanoseconds origin = middle;
  const auto keep_near = [&](auto& events) {
    dropped += std::erase_if(events, [&](const auto& event) { return far(event.start) || far(event.end); });
    for (const auto& event : events) origin = std::min(origin, event.start);
  };
  keep_near(trace.ops);
  keep_near(trace.calls);
  keep_near(trace.ranges);

  const auto shift = [&](Nanoseconds& time) {
    time = time < origin ? 0 : far(time) ? kLatestTime : time - origin;
  };
  const auto shift_all = [&](auto& events) {
    for (auto& event : events) {
      shift(event.start);
      shift(event.end);
    }
  };
  shift_all(trace.ops);
  shift_all(trace.calls);
  shift_all(trace.ranges);
  shift_all(trace.watched);
  shift_all(trace.windows);
  for (GraphNode& node : trace.graph_nodes) shift(node.time);
  shift_all(trace.host.functions);
  shift_all(trace.host.python_loops);
  shift_all(trace.host.rest_calls);
  shift_all(trace.host.rest_windows);
  shift_all(trace.host.python_windows);
  for (CpuMark& mark : trace.host.cpu_marks) shift(mark.time);
  return dropped;
}

void name_kernels(Trace& trace) {
  for (GpuOp& op : trace.ops) {
    if (op.name == 0 && op.kind == GpuOpKind::kKernel) op.name = trace.strings.intern("(unnamed kernel)");
  }
}

template <typename Event, typename Key>
void put_in_order(std::vector<Event>& events, Key key) {
  const auto earlier = [&](const Event& a, const Event& b) { return key(a) < key(b); };
  if (!std::ranges::is_sorted(events, earlier)) std::ranges::stable_sort(events, earlier);
}

}  // namespace

std::shared_ptr<Trace> merge_traces(std::vector<Evidence>& files, std::vector<std::string>& warnings) {
  std::vector<Evidence*> traced;
  for (Evidence& file : files) {
    if (file.trace) traced.push_back(&file);
  }
  std::shared_ptr<Trace> trace = traced.size() == 1 ? traced.front()->trace : join_traces(traced, warnings);
  if (const std::size_t dropped = rebase(*trace); dropped > 0) {
    warnings.push_back(formatted("Left out {} with missing or impossible times.",
                                 counted(static_cast<std::int64_t>(dropped), "event")));
  }
  name_kernels(*trace);
  put_in_order(trace->ops, [](const GpuOp& op) { return op.start; });
  const auto by_thread = [](const auto& event) {
    return std::tuple(event.process, event.thread, event.start);
  };
  const auto outer_first = [](const auto& event) {
    return std::tuple(event.process, event.thread, event.start, -event.end);
  };
  put_in_order(trace->calls, by_thread);
  put_in_order(trace->ranges, outer_first);
  put_in_order(trace->watched, by_thread);
  HostEvents& host = trace->host;
  put_in_order(host.functions, outer_first);
  put_in_order(host.python_loops, by_thread);
  put_in_order(host.rest_calls, by_thread);
  put_in_order(host.cpu_marks,
               [](const CpuMark& mark) { return std::tuple(mark.process, mark.thread, mark.time); });
  for (std::vector<Window>* windows : {&trace->windows, &host.rest_windows, &host.python_windows})
    put_in_order(*windows, [](const Window& window) { return std::tuple(window.process, window.start); });
  return trace;
}

}  // namespace layerscope
