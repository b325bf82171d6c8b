// What `layerscope export --to perfetto` wrote. Its phases, inferences, stages and layers are worked out
// again.
#include <algorithm>
#include <array>
#include <map>

#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/stages/frame_samples.hpp"
#include "read/trace/chrome_events.hpp"

namespace layerscope {
namespace {

constexpr auto kExportedWork = std::to_array<std::pair<std::string_view, GpuOpKind>>({
    {"kernel", GpuOpKind::kKernel},
    {"copy_to_device", GpuOpKind::kCopyToDevice},
    {"copy_to_host", GpuOpKind::kCopyToHost},
    {"copy_on_device", GpuOpKind::kCopyOnDevice},
    {"memset", GpuOpKind::kMemset},
    {"graph", GpuOpKind::kWholeGraph},
});

class ExportReader {
 public:
  explicit ExportReader(const Input& input) : input_(input), builder_(input) {}

  void read(Evidence& evidence) {
    ChromeEvents events(input_);
    for (ChromeEvent event; events.next(event);) {
      Row& row = rows_[parse_short_id(event.pid)];
      if (event.phase == "M" && event.name == "process_name") {
        row = {parse_short_id(event.arg("process")), parse_short_id(event.arg("device"))};
      } else if (event.category == "graph_node") {
        add_graph_node(event, row);
      } else if (event.category == "layer") {
        add_layer(event);
      } else if (event.category == "stage") {
        add_stage(event);
      } else if (const std::optional<EventSpan> span = event.span()) {
        add_slice(event, row, *span);
      }
    }
    const JsonDocument document{std::string(events.outer("otherData"))};
    const Json facts = document.root();
    if (facts["version"].integer() > 1) input_.fail("", "a newer Layerscope wrote it", "Upgrade Layerscope");
    evidence.run.gpu.name = facts["gpu"].text();
    evidence.run.tensorrt = facts["tensorrt"].text();
    if (builder_.empty() && !frame_.stages.empty()) {
      frame_.stages.front().lane = 0;
      evidence.frame = std::move(frame_);
      if (table_.layers.empty()) return;
    }
    if (builder_.empty() && !table_.layers.empty()) {
      if (facts["iterations"].integer() > 0) table_.iterations = facts["iterations"].integer();
      evidence.times = std::move(table_);
      return;
    }
    builder_.trace().framework = facts["framework"].text();
    builder_.trace().coarse_starts = facts["coarse_starts"].truth();
    builder_.finish(evidence, "Export it again");
  }

 private:
  struct Row {
    std::uint32_t process = 0, device = 0;
  };

  void add_slice(const ChromeEvent& event, Row row, EventSpan span) {
    const auto* work =
        std::ranges::find_if(kExportedWork, [&](const auto& kind) { return kind.first == event.category; });
    if (work != kExportedWork.end()) {
      add_op(event, row, span).kind = work->second;
    } else if (event.category == "cuda_runtime") {
      builder_.add_call(span) = {span.start,
                                 span.end,
                                 parse_short_id(event.arg("correlation")),
                                 row.process,
                                 parse_short_id(event.tid),
                                 builder_.intern(event.name)};
    } else if (event.category == "range" || event.category == "operator") {
      add_range(event, row, span);
    } else if (event.category == "window") {
      builder_.trace().windows.push_back({span.start, span.end, row.process});
    } else if (event.category == "python_window") {
      const Nanoseconds end = event.arg("open") == "true" ? INT64_MAX : span.end;
      builder_.trace().host.python_windows.push_back({span.start, end, row.process});
    } else if (event.category == "function") {
      builder_.trace().host.functions.push_back({.start = span.start,
                                                 .end = span.end,
                                                 .calls = parse_short_id(event.arg("calls")),
                                                 .process = row.process,
                                                 .thread = parse_short_id(event.arg("thread")),
                                                 .name = builder_.intern(event.name),
                                                 .file = builder_.intern(event.arg("file")),
                                                 .line = parse_short_id(event.arg("line")),
                                                 .caller_line = parse_short_id(event.arg("caller_line"))});
    }
  }

  GpuOp& add_op(const ChromeEvent& event, Row row, EventSpan span) {
    GpuOp& op = builder_.add_op(span);
    op.name = builder_.intern(event.name);
    op.owner = builder_.intern(event.arg("owner"));
    op.process = row.process;
    op.device = row.device;
    op.stream = parse_short_id(event.tid);
    op.correlation = parse_short_id(event.arg("correlation"));
    op.graph_node = parse_id(event.arg("node"));
    op.bytes = parse_id(event.arg("bytes"));
    op.pageable = event.arg("pageable") == "true";
    return op;
  }

  void add_range(const ChromeEvent& event, Row row, EventSpan span) {
    const std::string_view free_thread = event.arg("thread");
    Range& range = builder_.add_range(span);
    range.name = builder_.intern(event.name);
    range.domain = builder_.intern(event.arg("domain"));
    range.op_type = builder_.intern(event.arg("type"));
    range.process = row.process;
    range.thread = parse_short_id(free_thread.empty() ? event.tid : free_thread);
    if (!free_thread.empty()) range.kind = RangeKind::kFree;
    if (event.category == "operator") range.kind = RangeKind::kOperator;
  }

  void add_graph_node(const ChromeEvent& event, Row row) {
    const std::optional<EventSpan> span = span_of(parse_microseconds(event.ts), 0);
    if (!span) return;
    builder_.trace().graph_nodes.push_back({span->start, parse_id(event.arg("node")),
                                            parse_id(event.arg("original")), row.process,
                                            parse_short_id(event.tid)});
  }

  // Only the export of a profile with no timeline gives its layers' means.
  void add_layer(const ChromeEvent& event) {
    const std::optional<double> mean_ms = parse_number(event.arg("mean_ms"));
    if (!mean_ms || *mean_ms < 0) return;
    if (table_.layers.size() == limits::kLayers) input_.fail("", "it has too many layers", "Export it again");
    Layer& layer = table_.layers.emplace_back();
    layer.name = event.name;
    layer.mean_ms = layer.reported_ms = mean_ms;
    if (event.arg("basis") == name_of(Basis::kDerived)) layer.basis = Basis::kDerived;
    if (event.arg("basis") == name_of(Basis::kEstimated)) layer.basis = Basis::kEstimated;
  }

  // Reads back a stage that another tool reported.
  void add_stage(const ChromeEvent& event) {
    const std::optional<double> mean_ms = reported_ms(event.arg("mean_ms"));
    if (!mean_ms) return;
    if (frame_.stages.size() == limits::kStages) input_.fail("", "it has too many stages", "Export it again");
    Stage& stage = frame_.stages.emplace_back(reported_stage(event.name, *mean_ms));
    stage.kind = value_named<StageKind>(event.arg("kind")).value_or(stage.kind);
    stage.gpu_ms = reported_ms(event.arg("gpu_ms"));
    stage.wait_ms = reported_ms(event.arg("wait_ms"));
    stage.idle_ms = std::min(*mean_ms, reported_ms(event.arg("idle_ms")).value_or(0));
    if (!stage.wait_ms) stage.cpu_ms = reported_ms(event.arg("cpu_ms"));
    stage.lane = parse_short_id(event.tid) > 1 ? 1 : 0;
    frame_.is_pipeline = event.arg("overlaps") == "true";
    if (is_one_of(event.arg("unit"), "batch request")) frame_.unit = event.arg("unit");
    frame_.period_ms = reported_ms(event.arg("period_ms"));
    frame_.engine_ms = reported_ms(event.arg("engine_ms"));
  }

  const Input& input_;
  Frame frame_{.stages = {}, .source = "an export"};
  TraceBuilder builder_;
  LayerTable table_;
  std::map<std::uint32_t, Row> rows_;
};

void read_perfetto_export(const Input& input, const Options& /*options*/, Evidence& evidence) {
  ExportReader(input).read(evidence);
}

}  // namespace

const Format kPerfettoExport{"perfetto-export", is_exported_trace, read_perfetto_export};

}  // namespace layerscope
