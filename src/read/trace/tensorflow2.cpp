// TensorFlow 2's events, from trace.json.gz or xplane.pb.
#include <algorithm>
#include <array>

#include <unordered_set>
#include "base/strings.hpp"
#include "read/trace/chrome_events.hpp"
#include "read/trace/tensorflow.hpp"

namespace layerscope {
namespace {

// Rows that the profiler derives from the kernels, and so must not be counted again.
bool is_derived_row(std::uint32_t tid, std::string_view name) {
  constexpr std::uint32_t kFirstDerived = 0xDEADBEEF;
  constexpr std::uint32_t kMostDerived = 1024;
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Steps", "TensorFlow Name Scope", "TensorFlow Ops", "Framework Name Scope", "Framework Ops",
       "XLA Modules", "XLA Ops", "XLA TraceMe", "Launch Stats", "Source code", "CUPTI overhead"});
  return (tid >= kFirstDerived && tid < kFirstDerived + kMostDerived) ||
         std::ranges::any_of(kNames, [&](std::string_view row) { return name.starts_with(row); });
}

struct OpLabel {
  std::string_view node, type;
};

// "dense/MatMul:MatMul". Other activities ("ExecutorState::Process", "EagerExecute: Add") give nothing.
OpLabel parse_op_label(std::string_view label) {
  label = before(label, "#");
  const std::string_view type = after(label, ":");
  const auto is_word = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (type.empty() || is_digit(type[0]) || !std::ranges::all_of(type, is_word)) return {};
  return {before(label, ":"), type};
}

void add_device_event(const TensorFlowEvent& event, std::string_view process, std::string_view thread,
                      TraceBuilder& builder) {
  const StringPool& strings = builder.trace().strings;
  GpuOp& op = builder.add_op(event.span);
  op.name = builder.intern_kernel(strings[event.name]);
  op.kind = event.is_kernel ? GpuOpKind::kKernel : kind_of_gpu_work(strings[event.name]);
  op.owner = builder.intern(parse_op_label(strings[event.label]).node);
  op.device = parse_short_id(after(process, "GPU:"));
  op.stream = contains(thread, "#") ? parse_short_id(after(thread, "#")) : event.tid;
  op.correlation = event.correlation;
  op.bytes = event.bytes;
  op.pageable = event.pageable;
}

void add_host_event(const TensorFlowEvent& event, TraceBuilder& builder) {
  const StringPool& strings = builder.trace().strings;
  const std::string_view name = strings[event.name];
  if (event.correlation != 0) {
    ApiCall& call = builder.add_call(event.span);
    call.correlation = event.correlation;
    call.thread = event.tid;
    // A launch is named after what it launches.
    const bool is_call = name.starts_with("cu") && !contains(name, "::");
    const bool is_launch = !is_call && kind_of_gpu_work(name) == GpuOpKind::kKernel;
    call.name = builder.intern_call(is_launch ? "cuLaunchKernel" : name);
    return;
  }
  const std::string_view label = event.label != 0 ? strings[event.label] : name;
  const OpLabel op = parse_op_label(label);
  const bool is_marker = name.starts_with("TRTEngineOp::");
  const bool is_run = event.is_step || name == "SessionRun" || name == "FunctionRun";
  if (op.node.empty() && !is_marker && !is_run) return;
  Range& range = builder.add_range(event.span);
  range.thread = event.tid;
  range.name = builder.intern(op.node.empty() ? label : op.node);
  range.op_type = builder.intern(op.type);
  if (is_marker) range.kind = RangeKind::kFree;
  if (!op.node.empty()) range.kind = RangeKind::kOperator;
}

// The trace does not say where an operator was placed. One that never launches anything is the CPU's work.
void mark_cpu_operators(Trace& trace) {
  std::unordered_set<StringId> launching;
  for (const GpuOp& op : trace.ops) launching.insert(op.owner);
  launching.erase(0);
  if (launching.empty()) return;
  const StringId cpu = trace.strings.intern(kCpuDomain);
  for (Range& range : trace.ranges) {
    if (range.kind == RangeKind::kOperator && !launching.contains(range.name) &&
        computes_itself(trace.strings[range.op_type]))
      range.domain = cpu;
  }
}

}  // namespace

void convert_tensorflow2_trace(const TensorFlowEvents& file, TraceBuilder& builder) {
  const auto name_in = [](const auto& names, const auto& key) {
    const auto found = names.find(key);
    return found == names.end() ? std::string_view() : std::string_view(found->second);
  };
  for (const TensorFlowEvent& event : file.events) {
    const std::string_view process = name_in(file.processes, event.pid);
    const std::string_view thread = name_in(file.threads, std::pair(event.pid, event.tid));
    if (is_derived_row(event.tid, thread)) continue;
    if (contains(process, "GPU:") || (process.empty() && event.is_kernel)) {
      add_device_event(event, process, thread, builder);
    } else {
      add_host_event(event, builder);
    }
  }
  mark_cpu_operators(builder.trace());
}

}  // namespace layerscope
