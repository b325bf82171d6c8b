// Events go out as columns of nanoseconds, each start counted from the one before, which compresses well.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "model/trace_summary.hpp"
#include "present/report/page_data.hpp"

namespace layerscope {
namespace {

// These are indexed by GpuOpKind, and the last is for a framework's operator.
constexpr auto kWorkKinds = std::to_array<std::string_view>(
    {"Kernel", "Copy to the GPU", "Copy to the host", "Copy on the GPU", "Memset", "CUDA graph", "Operator"});

bool is_on_gpu(const TimelineEvent& event) {
  return event.kind == EventKind::kKernel || event.kind == EventKind::kCopy;
}

// For each op of a compiled region, its step. The nth launch of a kernel in an inference is the nth step that
// has it; where the two counts differ, that is not known.
std::vector<std::int32_t> steps_of_ops(const TraceSummary& trace, const std::vector<Layer>& layers) {
  const Trace& events = *trace.events;
  std::map<std::pair<std::int32_t, std::string_view>, std::vector<std::int32_t>> steps;
  for (std::int32_t layer = 0; layer < std::ssize(layers); ++layer) {
    for (std::int32_t step = 0; step < std::ssize(layers[layer].steps); ++step) {
      for (const LayerKernel& kernel : layers[layer].steps[step].kernels)
        steps[{layer, kernel.name}].push_back(step);
    }
  }
  std::map<std::tuple<std::int32_t, std::int32_t, StringId>, std::vector<std::size_t>> launches;
  for (std::size_t op = 0; op < trace.op_layers.size(); ++op) {
    const std::int32_t layer = trace.op_layers[op];
    if (layer != kNoId && !layers[layer].steps.empty())
      launches[{trace.op_inferences[op], layer, events.ops[op].name}].push_back(op);
  }
  const auto launched_at = [&](std::size_t op) {
    return trace.op_calls[op] == kNoId ? events.ops[op].start : events.calls[trace.op_calls[op]].start;
  };
  std::vector<std::int32_t> found(events.ops.size(), kNoId);
  for (auto& [key, ops] : launches) {
    const std::vector<std::int32_t>& own = steps[{std::get<1>(key), events.strings[std::get<2>(key)]}];
    if (own.size() != ops.size()) continue;
    std::ranges::stable_sort(ops, {}, launched_at);
    for (std::size_t nth = 0; nth < ops.size(); ++nth) found[ops[nth]] = own[nth];
  }
  return found;
}

class LaneWriter {
 public:
  LaneWriter(JsonWriter& json, const TraceSummary& trace, const std::vector<Layer>& layers,
             const Timeline& timeline)
      : json_(json),
        trace_(trace),
        steps_(steps_of_ops(trace, layers)),
        call_ids_(trace.events->calls.size(), kNoId) {
    std::int32_t id = 0;
    for (const Lane& lane : timeline.lanes) {
      for (const TimelineEvent& event : lane.events) {
        if (event.kind == EventKind::kCall) call_ids_[event.source] = id;
        ++id;
      }
    }
  }

  void write(const Lane& lane) {
    json_.field("label", lane.label);
    json_.field("busy_percent", lane.busy_percent);
    steps_column("start_steps", lane, [](const TimelineEvent& event) { return event.start; });
    column("durations", lane, [](const TimelineEvent& event) { return event.end - event.start; });
    column("names", lane, [](const TimelineEvent& event) { return event.name; });
    if (!json_.begin_object_if("work", !lane.is_calls)) return;
    column("layers", lane, [](const TimelineEvent& event) { return event.layer; });
    column("inferences", lane, [](const TimelineEvent& event) { return event.inference; });
    const std::vector<GpuOp>& ops = trace_.events->ops;
    column("kinds", lane, on_gpu([&](std::size_t op) { return ops[op].kind; }, std::ssize(kWorkKinds) - 1));
    column("steps", lane, on_gpu([&](std::size_t op) { return steps_[op]; }));
    column("gpus", lane, on_gpu([&](std::size_t op) { return ops[op].device; }));
    column("streams", lane, on_gpu([&](std::size_t op) { return ops[op].stream; }));
    column("bytes", lane, on_gpu([&](std::size_t op) { return ops[op].bytes; }, 0));
    steps_column("launch_steps", lane, on_gpu([&](std::size_t op) { return launch_of(op); }));
    json_.end_object();
  }

 private:
  // The call's place among the events of all lanes.
  [[nodiscard]] std::int32_t launch_of(std::size_t op) const {
    const bool is_known = op < trace_.op_calls.size() && trace_.op_calls[op] != kNoId;
    return is_known ? call_ids_[trace_.op_calls[op]] : kNoId;
  }

  using Cell = std::function<std::int64_t(const TimelineEvent&)>;

  template <typename OfOp>
  static Cell on_gpu(OfOp of_op, std::int64_t on_host = kNoId) {
    return [=](const TimelineEvent& event) {
      return is_on_gpu(event) ? static_cast<std::int64_t>(of_op(event.source)) : on_host;
    };
  }

  void column(std::string_view key, const Lane& lane, const Cell& cell) {
    json_.key(key).begin_array();
    for (const TimelineEvent& event : lane.events) json_.value(cell(event));
    json_.end_array();
  }

  void steps_column(std::string_view key, const Lane& lane, const Cell& cell) {
    std::int64_t previous = 0;
    column(key, lane, [&](const TimelineEvent& event) {
      const std::int64_t value = cell(event);
      return value - std::exchange(previous, value);
    });
  }

  JsonWriter& json_;
  const TraceSummary& trace_;
  std::vector<std::int32_t> steps_, call_ids_;
};

// Only those that the layers' times cover have a latency.
std::vector<std::optional<double>> latencies_of_inferences(const TraceSummary& trace) {
  std::map<std::int32_t, std::span<const double>> left;
  for (const EngineTiming& timing : trace.timings) left[timing.engine] = timing.latency_samples_ms;
  std::vector<std::optional<double>> latencies(trace.inferences.size());
  for (std::size_t id = 0; id < latencies.size(); ++id) {
    std::span<const double>& samples = left[trace.inferences[id].engine];
    if (!trace.inferences[id].reported || samples.empty()) continue;
    latencies[id] = samples.front();
    samples = samples.subspan(1);
  }
  return latencies;
}

void write_drawn_inferences(JsonWriter& json, const TraceSummary& trace, const Timeline& timeline) {
  const std::vector<std::optional<double>> latencies = latencies_of_inferences(trace);
  std::optional<std::int32_t> slowest;
  json.objects("inferences", timeline.inferences, [&](std::int32_t id) {
    const Inference& inference = trace.inferences[id];
    if (latencies[id] && (!slowest || latencies[id] > latencies[*slowest])) slowest = id;
    // A host that runs ahead launches an inference long before its turn, and that wait is no part of its
    // latency.
    const Nanoseconds queued =
        latencies[id] ? inference.end - inference.start - std::llround(*latencies[id] * 1e6) : 0;
    json.field("id", id);
    json.field("start", inference.start + queued);
    json.field("end", inference.end);
    json.field("latency_ms", latencies[id]);
    json.field("queued_ms", queued > 0 ? std::optional(to_ms(queued)) : std::nullopt);
    json.field("engine", inference.engine);
    json.field("gpu", inference.device);
    json.field("phase", name_of(inference.phase));
  });
  json.field("typical", timeline.typical == kNoId ? std::nullopt : std::optional(timeline.typical));
  json.field("slowest", slowest);
}

}  // namespace

void write_timeline(JsonWriter& json, const TraceSummary& trace, const std::vector<Layer>& layers,
                    const Timeline& timeline) {
  json.field("end", timeline.end);
  json.field("names", timeline.names);
  json.field("kinds", std::vector(kWorkKinds.begin(), kWorkKinds.end()));
  json.field_or_null("aggregated", timeline.aggregated);
  const auto write_ends = [&](const auto& stretch) {
    json.field("start", stretch.start);
    json.field("end", stretch.end);
  };
  json.objects("detailed", timeline.detailed, write_ends);
  json.objects("pauses", timeline.pauses, write_ends);
  json.objects("phases", trace.phases, write_ends);
  json.objects("stage_lanes", timeline.stage_lanes, [&](const StageLane& lane) {
    json.field("label", lane.label);
    json.objects("spans", lane.spans, [&](const StageSpan& span) {
      write_ends(span);
      json.field("stage", span.stage);
    });
  });
  LaneWriter lanes(json, trace, layers, timeline);
  json.objects("lanes", timeline.lanes, [&](const Lane& lane) { lanes.write(lane); });
  write_drawn_inferences(json, trace, timeline);
}

}  // namespace layerscope
