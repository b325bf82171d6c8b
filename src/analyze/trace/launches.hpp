#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/trace/range_tree.hpp"
#include "model/trace.hpp"

namespace layerscope {

using OpId = std::uint32_t;

constexpr bool is_transfer(const GpuOp& op) {
  return op.kind == GpuOpKind::kCopyToDevice || op.kind == GpuOpKind::kCopyToHost;
}
// Kernels make up an inference's sequence. Copies and memsets come and go.
constexpr bool is_compute(const GpuOp& op) {
  return op.kind == GpuOpKind::kKernel || op.kind == GpuOpKind::kWholeGraph;
}

struct CallKind {
  bool synchronises = false;
  bool times_work = false;  // waits for an event or reads one, as an autotuner does
  bool copies = false, blocking_copy = false;
  bool launches_graph = false;
};

// How one piece of work came to run.
struct Launch {
  Nanoseconds time = 0;  // of its call; failing that, a time that keeps the order
  std::int32_t call = kNoId;
  std::int32_t range = kNoId;   // the innermost around the call
  std::int32_t origin = kNoId;  // the same, except for a graph's node: there, around its capture
  std::uint32_t thread = 0;
  std::uint32_t stream = 0;  // for a graph's nodes, that of the first
  bool has_thread = false;
  bool in_graph = false;
  // What the thread called since it last launched a kernel.
  bool after_sync = false, after_timing = false;
};

// A merged trace with each piece of work tied to its call and ranges: by process and correlation id, then by
// the calling thread. The GPU runs behind the host, so a kernel's own time says nothing about its range.
class LaunchTimeline {
 public:
  explicit LaunchTimeline(Trace& merged);

  Trace& trace;
  RangeTree ranges;
  bool on_host = false;  // the trace has no GPU work, so a framework's operators stand in for it
  std::span<const GpuOp> ops;
  std::vector<Launch> launches;      // for each of `ops`
  std::vector<CallKind> call_kinds;  // by name
  std::vector<bool> builder_kernel;  // by name

  [[nodiscard]] const ApiCall& call(std::int32_t id) const {
    return trace.calls[static_cast<std::size_t>(id)];
  }
  [[nodiscard]] std::int32_t layer_range(OpId op) const { return ranges.layer_of(launches[op].origin); }
  // Gives the name of the operation's layer, or 0 if it has none.
  [[nodiscard]] StringId layer_name(OpId op) const;
  // An operator that computes on the CPU, beside work on the GPU.
  [[nodiscard]] bool is_cpu_operator(const Range& range) const {
    return !on_host && trace.is_cpu_operator(range);
  }
  [[nodiscard]] bool is_builders(OpId op) const;
  // Which window of a sampled recording its launch lies in; the same for all if recording never paused.
  [[nodiscard]] std::size_t window_of(OpId op) const;

 private:
  void use_host_operators();
  void find_calls();
  void note_calls_between();
  void adopt_orphans();
  void group_graph_launches();
  void follow_graphs();

  std::vector<GpuOp> host_ops_;
};

}  // namespace layerscope
