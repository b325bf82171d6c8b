// TensorFlow 1's timeline.json, which lists each piece of GPU work on two or three lanes.
#include <set>
#include <tuple>

#include "base/strings.hpp"
#include "read/trace/chrome_events.hpp"
#include "read/trace/tensorflow.hpp"

namespace layerscope {
namespace {

// The kinds of GPU lane are ordered by how much they tell. Kernels come from a device's best kind only.
enum class LaneKind : std::uint8_t { kIgnored, kHost, kCopies, kStream, kAllStreams, kContext };

struct TimelineLane {
  LaneKind kind = LaneKind::kIgnored;
  std::uint32_t device = 0, stream = 0;
  bool on_cpu = false;
  GpuOpKind copies = GpuOpKind::kCopyOnDevice;  // TensorFlow 2 names a stream after its direction
};

TimelineLane classify_lane(std::string_view process) {
  const std::string name = to_lower(process);
  const std::uint32_t device = parse_short_id(after(name, "gpu:"));
  if (contains(name, "/context#")) {
    return {LaneKind::kContext, device, parse_short_id(after(name, "/stream#"))};
  }
  if (contains(name, "/stream:all")) return {LaneKind::kAllStreams, device};
  if (contains(name, "/stream:")) {
    const GpuOpKind named = kind_of_gpu_work(before(after(process, "<"), ">"));
    return {LaneKind::kStream, device, parse_short_id(after(name, "/stream:")), false,
            named == GpuOpKind::kKernel ? GpuOpKind::kCopyOnDevice : named};
  }
  if (contains(name, "/memcpy")) return {LaneKind::kCopies, device};
  // "/host:CPU" repeats the ops of the other lanes.
  return {.kind = contains(name, "/host:") || contains(name, "/sync") ? LaneKind::kIgnored : LaneKind::kHost,
          .on_cpu = contains(name, "cpu:")};
}

class TimelineConverter {
 public:
  TimelineConverter(const TensorFlowEvents& file, TraceBuilder& builder)
      : file_(file), builder_(builder), strings_(builder.trace().strings) {
    for (const auto& [pid, name] : file.processes) lanes_[pid] = classify_lane(name);
    for (const TensorFlowEvent& event : file.events) {
      const TimelineLane lane = lane_of(event);
      best_[lane.device] = std::max(best_[lane.device], lane.kind);
      if (lane.kind == LaneKind::kStream) streams_[key_of(event)] = lane;
      if (lane.kind == LaneKind::kCopies) copies_.insert(key_of(event));
    }
  }

  void convert() {
    for (const TensorFlowEvent& event : file_.events) {
      const TimelineLane lane = lane_of(event);
      const LaneKind best = best_[lane.device];
      if (lane.kind == LaneKind::kIgnored) continue;
      if (lane.kind == LaneKind::kHost) {
        add_host_op(event, lane);
      } else if (lane.kind == LaneKind::kCopies) {
        if (best != LaneKind::kContext) add_gpu_work(event, lane);
      } else if (lane.kind == best && (best == LaneKind::kContext || !copies_.contains(key_of(event)))) {
        add_gpu_work(event, lane);
      }
    }
  }

 private:
  using Key = std::tuple<std::uint32_t, Nanoseconds, Nanoseconds, StringId>;

  [[nodiscard]] TimelineLane lane_of(const TensorFlowEvent& event) const {
    const auto lane = lanes_.find(event.pid);
    if (!event.is_op) return {};
    return lane == lanes_.end() ? TimelineLane{LaneKind::kHost} : lane->second;
  }

  [[nodiscard]] Key key_of(const TensorFlowEvent& event) const {
    return {lane_of(event).device, event.span.start, event.span.end, event.label};
  }

  void add_host_op(const TensorFlowEvent& event, TimelineLane lane) {
    Range& range = builder_.add_range(event.span);
    range.kind = RangeKind::kOperator;
    range.name = event.label != 0 ? event.label : event.name;
    range.op_type = event.name;
    if (lane.on_cpu && computes_itself(strings_[event.name])) range.domain = builder_.intern(kCpuDomain);
    // A tid is only a drawing row, on which ops never overlap.
    const auto next_row = static_cast<std::uint32_t>(rows_.size() + 1);
    range.thread = rows_.try_emplace({event.pid, event.tid}, next_row).first->second;
  }

  void add_gpu_work(const TensorFlowEvent& event, TimelineLane lane) {
    GpuOp& op = builder_.add_op(event.span);
    op.device = lane.device;
    const auto stream = streams_.find(key_of(event));
    op.stream = stream == streams_.end() ? lane.stream : stream->second.stream;
    name_gpu_work(op, strings_[event.label], strings_[event.name], lane);
    op.kind = kind_of_gpu_work(strings_[op.name]);
    if (lane.kind == LaneKind::kCopies && op.kind == GpuOpKind::kKernel) {
      // Its direction was cut off with the rest of its name.
      op.kind = stream == streams_.end() ? GpuOpKind::kCopyOnDevice : stream->second.copies;
      op.name = builder_.intern("memcpy");
    }
  }

  // 1.15 records "node:Type#id=1#@@kernel", or a bare kernel for an asynchronous op such as TRTEngineOp.
  // Outside the context lanes it is split at colons into `label` and `type`, and the rest is lost.
  void name_gpu_work(GpuOp& op, std::string_view label, std::string_view type, TimelineLane lane) {
    const std::size_t last_colons = label.rfind("::");
    const std::string_view last_part =
        last_colons == std::string_view::npos ? "" : label.substr(last_colons + 2);
    std::string_view node = before(before(label, "@@"), ":");
    std::string name;
    if (contains(label, "@@")) {
      name = after(label, "@@");
    } else if (contains(type, "@@")) {
      name = after(type, "@@");
    } else if (kind_of_gpu_work(last_part) != GpuOpKind::kKernel) {
      name = last_part;
    } else if (type.empty() || type == "unknown") {
      name = std::string(label) + (type.empty() && lane.kind != LaneKind::kContext ? "::" : "");
      node = {};
    } else {
      name = before(type, "#");
    }
    op.name = builder_.intern_kernel(name);
    op.owner = node == "unknown" ? 0 : builder_.intern(node);
  }

  const TensorFlowEvents& file_;
  TraceBuilder& builder_;
  const StringPool& strings_;
  std::map<std::uint32_t, TimelineLane> lanes_;
  std::map<std::uint32_t, LaneKind> best_;  // by device
  std::map<Key, TimelineLane> streams_;
  std::set<Key> copies_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> rows_;
};

// TensorFlow 2 counts the host's times from 1970 and the GPU's from the start of the profile. No kernel
// starts before the operator that launches it, and the quickest starts almost at once.
void align_clocks(Trace& trace) {
  constexpr Nanoseconds kDay = 86'400'000'000'000;
  if (trace.ops.empty() || trace.ranges.empty() ||
      trace.ranges.front().start - trace.ops.front().start < kDay)
    return;
  std::map<StringId, Nanoseconds> first_work, first_call;
  const auto note = [](auto& firsts, StringId node, Nanoseconds time) {
    for (const StringId key : {node, StringId{0}}) {
      Nanoseconds& first = firsts.try_emplace(key, time).first->second;
      first = std::min(first, time);
    }
  };
  for (const GpuOp& op : trace.ops) note(first_work, op.owner, op.start);
  for (const Range& range : trace.ranges) note(first_call, range.name, range.start);
  Nanoseconds offset = 0;
  for (const auto& [node, work] : first_work) {
    if (const auto call = first_call.find(node); call != first_call.end())
      offset = std::max(offset, call->second - work);
  }
  for (Range& range : trace.ranges) {
    range.start -= offset;
    range.end -= offset;
  }
}

}  // namespace

void convert_timeline(const TensorFlowEvents& file, TraceBuilder& builder, GpuFacts& gpu) {
  TimelineConverter(file, builder).convert();
  align_clocks(builder.trace());
  for (const auto& [pid, name] : file.processes) {
    if (gpu.name.empty() && contains(name, ")/context#")) gpu.name = after(before(name, ")/context#"), "(");
  }
}

}  // namespace layerscope
