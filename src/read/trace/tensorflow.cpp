#include "read/trace/tensorflow.hpp"

#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/trace/chrome_events.hpp"

namespace layerscope {
namespace {

TensorFlowEvent collect_event(const ChromeEvent& event, EventSpan span, TraceBuilder& builder) {
  TensorFlowEvent kept{.span = span, .pid = parse_short_id(event.pid), .tid = parse_short_id(event.tid)};
  kept.name = builder.intern(event.name);
  kept.is_op = event.category == "Op";
  if (kept.is_op) {
    kept.label = builder.intern(event.arg("name"));
    return kept;
  }
  for (const auto& [key, value] : *event.args) note_detail(key, value, kept, builder);
  return kept;
}

bool recognise_tensorflow(const Input& input) {
  const std::string_view head = foreign_trace_head(input);
  if (has_member(head, "cat", {"Op"})) return true;
  return contains(head, "\"process_name\"") &&
         (contains(head, "/job:") || contains(head, "/host:") || contains(head, "/device:"));
}

void read_tensorflow(const Input& input, const Options& /*options*/, Evidence& evidence) {
  TraceBuilder builder(input);
  TensorFlowEvents file;
  bool is_timeline = false;
  ChromeEvents events(input);
  for (ChromeEvent event; events.next(event);) {
    if (event.phase == "M" && event.name == "process_name") {
      file.processes[parse_short_id(event.pid)] = event.arg("name");
    } else if (event.phase == "M" && event.name == "thread_name") {
      file.threads[{parse_short_id(event.pid), parse_short_id(event.tid)}] = event.arg("name");
    } else if (event.is_complete()) {
      const std::optional<EventSpan> span = event.span();
      if (span) is_timeline |= file.events.emplace_back(collect_event(event, *span, builder)).is_op;
      if (!span) builder.skip_untimed();
    }
    if (file.events.size() > limits::kEvents)
      input.fail("", "it has too many events", "Record a shorter run");
  }
  if (is_timeline) {
    convert_timeline(file, builder, evidence.run.gpu);
  } else {
    convert_tensorflow2_trace(file, builder);
  }
  finish_tensorflow_trace(input, builder, evidence);
}

}  // namespace

bool computes_itself(std::string_view type) {
  return !type.starts_with('_') && !contains(type, "PartitionedCall") && !type.ends_with("While") &&
         !type.ends_with("If") && type != "TRTEngineOp";
}

void note_detail(std::string_view key, std::string_view value, TensorFlowEvent& event,
                 TraceBuilder& builder) {
  if (key == "tf_op") event.label = builder.intern(value);
  if ((key == "long_name" || key == "annotation" || key == "level 0") && event.label == 0)
    event.label = builder.intern(value);
  if (key == "correlation_id") event.correlation = parse_short_id(value);
  if (key == "kernel_details") event.is_kernel = true;
  if (key == "step_num") event.is_step = true;
  if (key == "memcpy_details" || key == "memset_details") {
    event.bytes = parse_id(after(value, contains(value, "num_bytes:") ? "num_bytes:" : "size:"));
    event.pageable = contains(value, ":pageable");
  }
}

void finish_tensorflow_trace(const Input& input, TraceBuilder& builder, Evidence& evidence) {
  builder.trace().framework = "tensorflow";
  builder.finish(evidence, "Run the model while the profiler is on (FULL_TRACE in TensorFlow 1)");
  if (builder.trace().ops.empty()) {
    input.warn(
        "The trace has no GPU kernels, so the times are the host's: for an operator on the GPU, only its "
        "launch. TensorFlow records kernels only if libcupti is on the library path.");
  }
}

const Format kTensorFlowTrace{"tensorflow", recognise_tensorflow, read_tensorflow};

}  // namespace layerscope
