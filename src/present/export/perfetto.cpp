#include "present/export/exports.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "base/format.hpp"
#include "model/trace_summary.hpp"
#include "present/export/trace_event_writer.hpp"

namespace layerscope {
namespace {

constexpr int kOverviewPid = 1;
// Slices on one track must nest, so those that need not go on a track beside their thread's or stream's.
constexpr std::int64_t kSideTracks = std::int64_t{1} << 28U;

class TimelineExport {
 public:
  TimelineExport(const Profile& profile, JsonWriter& json)
      : profile_(profile), summary_(*profile.trace), trace_(*summary_.events), json_(json), events_(json) {}

  void write() {
    write_overview();
    for (const GpuOp& op : trace_.ops) launched_.insert({op.process, op.correlation});
    for (const Range& range : trace_.ranges) write_range(range);
    for (const ApiCall& call : trace_.calls) write_call(call);
    for (const GpuOp& op : trace_.ops) write_op(op);
    write_layers();
    write_host();
    for (const GraphNode& node : trace_.graph_nodes) {
      events_.instant(host_track(node.process, node.thread), "graph_node", node.time, [&] {
        json_.field("node", std::to_string(node.id));  // as text, since a double cannot hold it
        json_.field("original", std::to_string(node.original));
      });
    }
    for (const Window& window : trace_.windows) {
      const EventTrack track =
          events_.named({pid_of(window.process, std::nullopt), kSideTracks - 1}, "Recording");
      events_.slice(track, "window", "recording", window.start, window.end, [] {});
    }
  }

 private:
  // The file's own ids may be anything, and a GPU's may equal a process's, so rows are numbered anew.
  int pid_of(std::uint32_t process, std::optional<std::uint32_t> device) {
    const auto [entry, is_new] = pids_.try_emplace({process, device}, kOverviewPid + 1 + pids_.size());
    if (is_new) {
      const std::string name =
          device ? formatted("GPU {} of process {}", *device, process) : formatted("Process {}", process);
      events_.name_process(entry->second, name, [&] {
        json_.field("process", process);
        if (device) json_.field("device", *device);
      });
    }
    return entry->second;
  }

  EventTrack host_track(std::uint32_t process, std::uint32_t thread) {
    return events_.named({pid_of(process, std::nullopt), thread}, "Thread", thread);
  }

  void write_overview() {
    events_.name_process(kOverviewPid, "Layerscope", [] {});
    for (const Phase& phase : summary_.phases) {
      events_.slice(events_.named({kOverviewPid, 1}, "Phases"), "phase", name_of(phase.kind), phase.start,
                    phase.end, [&] { json_.field("evidence", phase.evidence); });
    }
    std::map<EventTrack, Nanoseconds> busy_until;
    for (std::size_t number = 1; const Inference& inference : summary_.inferences) {
      // The host runs ahead of the GPU, so inferences overlap: each takes the first row that is free.
      constexpr int kRows = 16;
      EventTrack track{kOverviewPid, 2};
      while (busy_until[track] > inference.start && track.tid <= kRows) ++track.tid;
      const Nanoseconds start =
          std::clamp(busy_until[track], inference.start, std::max(inference.start, inference.end));
      busy_until[track] = inference.end;
      events_.slice(events_.named(track, "Inferences"), "inference", formatted("inference {}", number++),
                    start, inference.end, [&] {
                      json_.field("engine", inference.engine);
                      json_.field("phase", name_of(inference.phase));
                    });
    }
  }

  void write_range(const Range& range) {
    const bool is_free = range.kind == RangeKind::kFree;
    const EventTrack track =
        is_free ? events_.named({pid_of(range.process, std::nullopt), kSideTracks + range.thread},
                                "Ranges of thread", range.thread)
                : host_track(range.process, range.thread);
    events_.slice(track, range.kind == RangeKind::kOperator ? "operator" : "range",
                  trace_.strings[range.name], range.start, range.end, [&] {
                    if (is_free) json_.field("thread", range.thread);
                    optional_text("domain", range.domain);
                    optional_text("type", range.op_type);
                  });
  }

  void write_call(const ApiCall& call) {
    const EventTrack track = host_track(call.process, call.thread);
    events_.slice(track, "cuda_runtime", trace_.strings[call.name], call.start, call.end,
                  [&] { json_.field("correlation", call.correlation); });
    if (call.correlation == 0 || !launched_.contains({call.process, call.correlation})) return;
    events_.flow(true, track, call.start, call.correlation, track.pid);
    awaited_.insert({call.process, call.correlation});
  }

  void write_op(const GpuOp& op) {
    static constexpr std::array<std::string_view, 6> kCategories{
        "kernel", "copy_to_device", "copy_to_host", "copy_on_device", "memset", "graph"};
    const EventTrack track = events_.named({pid_of(op.process, op.device), op.stream}, "Stream", op.stream);
    events_.slice(track, kCategories[static_cast<std::size_t>(op.kind)], trace_.strings[op.name], op.start,
                  op.end, [&] {
                    if (op.correlation != 0) json_.field("correlation", op.correlation);
                    if (op.bytes != 0) json_.field("bytes", op.bytes);
                    if (op.pageable) json_.field("pageable", true);
                    if (op.graph_node != 0) json_.field("node", std::to_string(op.graph_node));
                    optional_text("owner", op.owner);
                  });
    if (awaited_.erase({op.process, op.correlation}) > 0) {
      events_.flow(false, track, op.start, op.correlation, pid_of(op.process, std::nullopt));
    }
  }

  // A layer's slice spans the run of work on one stream that it launched in one inference.
  void write_layers() {
    struct Run {
      std::int32_t layer = kNoId, inference = kNoId;
      Nanoseconds start = 0, end = 0;
    };
    std::map<EventTrack, Run> runs;
    const auto finish = [&](EventTrack track, const Run& run) {
      if (run.layer == kNoId) return;
      events_.slice(events_.named(track, "Layers of stream", track.tid - kSideTracks), "layer",
                    profile_.layers[static_cast<std::size_t>(run.layer)].name, run.start, run.end,
                    [&] { json_.field("layer", run.layer); });
    };
    for (std::size_t id = 0; id < summary_.op_layers.size(); ++id) {
      const GpuOp& op = trace_.ops[id];
      const EventTrack track{pid_of(op.process, op.device), kSideTracks + op.stream};
      Run& run = runs[track];
      if (run.layer != summary_.op_layers[id] || run.inference != summary_.op_inferences[id]) {
        finish(track, run);
        run = {summary_.op_layers[id], summary_.op_inferences[id], std::max(op.start, run.end), run.end};
      }
      run.end = std::max(run.end, op.end);
    }
    for (const auto& [track, run] : runs) finish(track, run);
  }

  // What `record` saw of the program itself, and the stages that were made of it.
  void write_host() {
    const auto track_of = [&](const auto& event, int row, std::string_view name) {
      return events_.named({pid_of(event.process, std::nullopt), (row * kSideTracks) + event.thread}, name,
                           event.thread);
    };
    for (const FunctionCall& call : trace_.host.functions) {
      events_.slice(track_of(call, 2, "Python in thread"), "function", trace_.strings[call.name], call.start,
                    call.end, [&] {
                      json_.field("thread", call.thread);
                      optional_text("file", call.file);
                      json_.field("line", call.line);
                      json_.field("caller_line", call.caller_line);
                      json_.field("calls", call.calls);
                    });
    }
    for (const Window& window : trace_.host.python_windows) {
      const EventTrack track =
          events_.named({pid_of(window.process, std::nullopt), kSideTracks - 2}, "Python's hook");
      // One that stayed on to the end has no end of its own.
      const bool is_open = window.end > summary_.phases.back().end;
      events_.slice(track, "python_window", "recording functions", window.start,
                    is_open ? std::max(window.start, summary_.phases.back().end) : window.end,
                    [&] { json_.field("open", is_open); });
    }
    for (const StageSpan& span :
         profile_.frame ? std::span(profile_.frame->spans) : std::span<const StageSpan>()) {
      const Stage& stage = profile_.frame->stages[static_cast<std::size_t>(span.stage)];
      events_.slice(track_of(span, 3, "Stages of thread"), "stage", stage.name, span.start, span.end,
                    [&] { json_.field_or_null("place", stage.place); });
    }
  }

  void optional_text(std::string_view key, StringId text) {
    if (text != 0) json_.field(key, trace_.strings[text]);
  }

  const Profile& profile_;
  const TraceSummary& summary_;
  const Trace& trace_;
  JsonWriter& json_;
  TraceEventWriter events_;
  std::map<std::pair<std::uint32_t, std::optional<std::uint32_t>>, int> pids_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> launched_, awaited_;  // by process and correlation id
};

constexpr double kLongestMs = 1e6;  // keeps a million layers' sum within range

void write_mean_frame(const Frame& frame, JsonWriter& json) {
  constexpr int kFramePid = kOverviewPid + 1;
  TraceEventWriter events(json);
  events.name_process(kFramePid, formatted("One mean {} (start times are derived)", frame.unit), [] {});
  std::map<int, Nanoseconds> clocks;
  for (const Stage& stage : frame.stages) {
    Nanoseconds& clock = clocks[stage.lane];
    const Nanoseconds start = clock;
    clock += std::llround(std::min(stage.mean_ms, kLongestMs) * 1e6);
    events.slice(events.named({kFramePid, stage.lane + 1}, stage.lane == 0 ? "Stages" : "Beside them"),
                 "stage", stage.name, start, clock, [&] {
                   json.field("mean_ms", stage.mean_ms);
                   json.field("cpu_ms", stage.cpu_ms);
                   json.field("gpu_ms", stage.gpu_ms);
                   json.field("wait_ms", stage.wait_ms);
                   json.field("idle_ms", stage.idle_ms);
                   json.field("kind", name_of(stage.kind));
                   json.field("overlaps", frame.is_pipeline);
                   json.field("unit", frame.unit);
                   json.field("period_ms", frame.period_ms);
                   json.field("engine_ms", frame.engine_ms);
                 });
  }
}

void write_mean_inference(const Profile& profile, JsonWriter& json) {
  TraceEventWriter events(json);
  events.name_process(kOverviewPid, "One mean inference (start times are derived)", [] {});
  std::map<int, Nanoseconds> clocks;
  for (const Layer& layer : profile.layers) {
    if (!layer.mean_ms) continue;
    Nanoseconds& clock = clocks[layer.engine];
    const Nanoseconds start = clock;
    clock += std::llround(std::clamp(*layer.mean_ms, 0.0, kLongestMs) * 1e6);
    events.slice(events.named({kOverviewPid, layer.engine + 1}, "Engine", layer.engine), "layer", layer.name,
                 start, clock, [&] {
                   json.field("mean_ms", layer.mean_ms);
                   json.field("basis", name_of(layer.basis));
                   json.field_or_null("type", layer.type);
                   json.field_or_null("precision", layer.precision);
                   json.field_or_null("tactic", layer.detail.tactic);
                   json.field("sources", layer.sources);
                 });
  }
}

}  // namespace

void write_perfetto(const Profile& profile, const Sink& sink) {
  const Trace* const trace = profile.trace ? profile.trace->events.get() : nullptr;
  JsonWriter json(sink);
  json.begin_object();
  json.key("otherData").begin_object();
  json.field("generator", "layerscope");
  json.field("version", 1);
  json.field_or_null("gpu", profile.run.gpu.name);
  json.field_or_null("tensorrt", profile.run.tensorrt);
  if (trace != nullptr) {
    json.field_or_null("framework", trace->framework);
    json.field("coarse_starts", trace->coarse_starts);
  } else {
    json.field("iterations", profile.iterations);
  }
  json.end_object();
  json.field("displayTimeUnit", "ns");
  json.key("traceEvents").begin_array();
  if (trace != nullptr) {
    TimelineExport(profile, json).write();
  } else {
    if (!profile.layers.empty() || !profile.frame) write_mean_inference(profile, json);
    if (profile.frame) write_mean_frame(*profile.frame, json);
  }
  json.end_array();
  json.end_object();
  sink(json.take() + "\n");
}

}  // namespace layerscope
