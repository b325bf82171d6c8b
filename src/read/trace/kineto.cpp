// PyTorch's profiler. Releases before 1.12 have other names for the categories.
#include <unordered_map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/trace/chrome_events.hpp"

namespace layerscope {
namespace {

enum class KinetoEvent : std::uint8_t { kOther, kKernel, kCopy, kMemset, kCall, kOperator, kAnnotation };

// gpu_user_annotation and cuda_sync lie on the GPU's rows, but are not work.
KinetoEvent classify_kineto(const ChromeEvent& event) {
  const std::string_view category = event.category;
  if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime")
    return KinetoEvent::kCall;
  if (category == "cpu_op" || category == "Operator") {
    return event.name.starts_with("ProfilerStep#") ? KinetoEvent::kAnnotation : KinetoEvent::kOperator;
  }
  if (category == "kernel" || category == "Kernel") return KinetoEvent::kKernel;
  if (category == "gpu_memcpy" || category == "Memcpy") return KinetoEvent::kCopy;
  if (category == "gpu_memset" || category == "Memset") return KinetoEvent::kMemset;
  const bool is_module = category == "python_function" && event.name.starts_with("nn.Module: ");
  return is_module || category == "user_annotation" ? KinetoEvent::kAnnotation : KinetoEvent::kOther;
}

void add_kineto_op(TraceBuilder& builder, const ChromeEvent& event, KinetoEvent kind, EventSpan span) {
  GpuOp& op = builder.add_op(span);
  op.name = builder.intern_kernel(event.name);
  op.device = parse_short_id(event.pid);
  op.stream = parse_short_id(event.tid);
  for (const auto& [key, value] : *event.args) {
    if (key == "correlation") op.correlation = parse_short_id(value);
    if (key == "device") op.device = parse_short_id(value);
    if (key == "stream") op.stream = parse_short_id(value);
    if (key == "grid") {
      const std::string_view rest = after(value, ",");
      op.blocks =
          blocks_in_grid(parse_short_id(value), parse_short_id(rest), parse_short_id(after(rest, ",")));
    }
    if (key == "bytes") op.bytes = parse_id(value);
    if (key == "graph node id") op.graph_node = parse_id(value);
  }
  if (kind == KinetoEvent::kMemset) op.kind = GpuOpKind::kMemset;
  if (kind == KinetoEvent::kCopy) {
    op.kind = kind_of_gpu_work(event.name);
    if (op.kind == GpuOpKind::kKernel) op.kind = GpuOpKind::kCopyOnDevice;
    op.pageable = contains(event.name, "Pageable");
  }
}

void add_kineto_call(TraceBuilder& builder, const ChromeEvent& event, EventSpan span) {
  ApiCall& call = builder.add_call(span);
  call.name = builder.intern_call(event.name);
  call.correlation = parse_short_id(event.arg("correlation"));
  call.process = parse_short_id(event.pid);
  call.thread = parse_short_id(event.tid);
}

void add_kineto_range(TraceBuilder& builder, const ChromeEvent& event, KinetoEvent kind, EventSpan span) {
  Range& range = builder.add_range(span);
  // Steps are numbered, which would hide that they repeat.
  range.name = builder.intern(event.name.starts_with("ProfilerStep#") ? "ProfilerStep" : event.name);
  range.process = parse_short_id(event.pid);
  range.thread = parse_short_id(event.tid);
  range.kind = kind == KinetoEvent::kOperator ? RangeKind::kOperator : RangeKind::kNested;
}

// The pid of GPU work is its device, so its process has to come from the call that launched it.
void assign_processes(Trace& trace) {
  if (trace.calls.empty()) return;
  const std::uint32_t first = trace.calls.front().process;
  std::unordered_map<std::uint32_t, std::uint32_t> others;
  for (const ApiCall& call : trace.calls) {
    if (call.process != first) others.emplace(call.correlation, call.process);
  }
  for (GpuOp& op : trace.ops) {
    const auto other = others.find(op.correlation);
    op.process = other == others.end() ? first : other->second;
  }
}

void read_device_properties(std::string_view properties, const Trace& trace, GpuFacts& gpu) {
  if (trace.ops.empty()) return;
  const JsonDocument document{std::string(properties)};
  for (const Json& device : document.root().elements()) {
    if (device["id"].integer() != trace.ops.front().device) continue;
    gpu.name = device["name"].text();
    gpu.multiprocessors = device["numSms"].number();
    gpu.memory_bytes = device["totalGlobalMem"].number();
    if (const std::optional<std::int64_t> major = device["computeMajor"].integer()) {
      gpu.compute_capability = formatted("{}.{}", *major, device["computeMinor"].integer().value_or(0));
    }
  }
}

bool recognise_kineto(const Input& input) {
  const std::string_view head = foreign_trace_head(input);
  return contains(head, "\"schemaVersion\"") || contains(head, "\"deviceProperties\"") ||
         has_member(head, "cat",
                    {"cpu_op", "kernel", "cuda_runtime", "cuda_driver", "user_annotation", "python_function",
                     "gpu_memcpy", "Operator", "Runtime"});
}

void read_kineto(const Input& input, const Options& /*options*/, Evidence& evidence) {
  TraceBuilder builder(input);
  ChromeEvents events(input);
  for (ChromeEvent event; events.next(event);) {
    const KinetoEvent kind = event.is_complete() ? classify_kineto(event) : KinetoEvent::kOther;
    if (kind == KinetoEvent::kOther) continue;
    const std::optional<EventSpan> span = event.span();
    if (!span || span->end == 0) {  // CUPTI gives 0 where it has no time
      builder.skip_untimed();
    } else if (kind == KinetoEvent::kCall) {
      add_kineto_call(builder, event, *span);
    } else if (kind == KinetoEvent::kOperator || kind == KinetoEvent::kAnnotation) {
      add_kineto_range(builder, event, kind, *span);
    } else {
      add_kineto_op(builder, event, kind, *span);
    }
  }
  Trace& trace = builder.trace();
  trace.framework = "pytorch";
  assign_processes(trace);
  read_device_properties(events.outer("deviceProperties"), trace, evidence.run.gpu);
  builder.finish(evidence, "Run the model inside torch.profiler.profile, with the CPU and CUDA activities");
}

}  // namespace

const Format kKinetoTrace{"kineto", recognise_kineto, read_kineto};

}  // namespace layerscope
