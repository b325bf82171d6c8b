#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyze/report/build_report.hpp"
#include "analyze/report/detail_stretches.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"

namespace layerscope {
namespace {

// Together these keep the timeline to a few megabytes, whatever the trace holds.
constexpr std::size_t kDetailedEvents = 1'000'000;
constexpr std::size_t kDrawnInferences = 20'000;
constexpr std::size_t kEventNameBytes = 8'000;
constexpr std::size_t kAllEventNameBytes = 4'000'000;
constexpr std::size_t kBusyBins = 8'192;
constexpr std::size_t kWorkLanes = 32;
constexpr std::size_t kCallLanes = 8;

struct LaneKey {
  enum class Kind : std::uint8_t { kCalls, kOperators, kStream };  // in the order that they are drawn
  Kind kind;
  std::uint32_t process, device, id;
  friend auto operator<=>(const LaneKey&, const LaneKey&) = default;
};

std::int32_t id_at(const std::vector<std::int32_t>& ids, std::size_t place) {
  return place < ids.size() ? ids[place] : kNoId;
}

// Calls `visit(lane, event)`, with the event's name still an id into the trace's strings.
template <typename Visit>
void visit_events(const TraceSummary& summary, Visit visit) {
  const Trace& trace = *summary.events;
  const auto name = [](StringId id) { return static_cast<std::int32_t>(id); };
  for (std::size_t place = 0; place < trace.ops.size(); ++place) {
    const GpuOp& op = trace.ops[place];
    const bool computes = op.kind == GpuOpKind::kKernel || op.kind == GpuOpKind::kWholeGraph;
    visit(LaneKey{LaneKey::Kind::kStream, op.process, op.device, op.stream},
          TimelineEvent{op.start, op.end, name(op.name), id_at(summary.op_layers, place),
                        id_at(summary.op_inferences, place), computes ? EventKind::kKernel : EventKind::kCopy,
                        place});
  }
  for (std::size_t place = 0; place < summary.range_layers.size(); ++place) {
    const Range& range = trace.ranges[place];
    const std::int32_t inference = id_at(summary.range_inferences, place);
    if (summary.range_layers[place] == kNoId && inference == kNoId) continue;
    visit(LaneKey{LaneKey::Kind::kOperators, range.process, 0, range.thread},
          TimelineEvent{range.start, range.end, name(range.name), summary.range_layers[place], inference,
                        EventKind::kOperator, place});
  }
  // Beside work on the GPU, a framework's operators are no layers, but those on the CPU explain its gaps.
  for (std::size_t place = 0; summary.range_layers.empty() && place < trace.ranges.size(); ++place) {
    const Range& range = trace.ranges[place];
    if (!trace.is_cpu_operator(range)) continue;
    visit(LaneKey{LaneKey::Kind::kOperators, range.process, 0, range.thread},
          TimelineEvent{range.start, range.end, name(range.name), kNoId, kNoId, EventKind::kOperator, place});
  }
  for (const ApiCall& call : trace.calls) {
    visit(LaneKey{LaneKey::Kind::kCalls, call.process, 0, call.thread},
          TimelineEvent{call.start, call.end, name(call.name), kNoId, kNoId, EventKind::kCall,
                        static_cast<std::size_t>(&call - trace.calls.data())});
  }
}

// Each process numbers its own GPUs, streams and threads.
std::string lane_label(const LaneKey& key, bool names_process) {
  const std::string process = names_process ? formatted(", process {}", key.process) : "";
  if (key.kind == LaneKey::Kind::kStream)
    return formatted("GPU {}, stream {}{}", key.device, key.id, process);
  return formatted("{}, thread {}{}", key.kind == LaneKey::Kind::kCalls ? "CUDA calls" : "Host", key.id,
                   process);
}

// The busiest streams and threads get a lane each, and the others share one. Maps each to its lane.
std::map<LaneKey, std::size_t> make_lanes(const std::map<LaneKey, std::int64_t>& counts,
                                          std::vector<Lane>& lanes) {
  std::map<LaneKey, std::size_t> places;
  const bool several_processes = std::ranges::any_of(
      counts, [&](const auto& lane) { return lane.first.process != counts.begin()->first.process; });
  for (const bool calls : {true, false}) {
    std::vector<LaneKey> keys;
    for (const auto& [key, count] : counts) {
      if ((key.kind == LaneKey::Kind::kCalls) == calls) keys.push_back(key);
    }
    std::ranges::stable_sort(keys,
                             [&](const LaneKey& a, const LaneKey& b) { return counts.at(a) > counts.at(b); });
    const std::size_t own = calls ? kCallLanes : kWorkLanes;
    std::sort(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(std::min(own, keys.size())));
    for (std::size_t rank = 0; rank < keys.size(); ++rank) {
      if (rank < own || (rank == own && keys.size() == own + 1)) {
        lanes.push_back({lane_label(keys[rank], several_processes), calls, {}, {}});
      } else if (rank == own) {
        const bool streams = keys[rank].kind == LaneKey::Kind::kStream;
        lanes.push_back(
            {formatted("{} other {}", keys.size() - own, streams ? "streams" : "threads"), calls, {}, {}});
      }
      places[keys[rank]] = lanes.size() - 1;
    }
  }
  return places;
}

// How much of each bin is covered. An event costs the same however many bins it spans.
class BusyBins {
 public:
  explicit BusyBins(Nanoseconds end) : bins_per_ns_(kBusyBins / static_cast<double>(end)) {}

  void add(const TimelineEvent& event) {
    step(event.start, 1);
    step(std::max(event.start, event.end), -1);
  }

  // A bin with any work in it shows as at least 1%.
  [[nodiscard]] std::vector<int> percents() const {
    std::vector<int> result;
    double open = 0;
    for (std::size_t bin = 0; bin < kBusyBins; ++bin) {
      const double busy = std::clamp(open + partial_[bin], 0.0, 1.0);
      result.push_back(static_cast<int>(std::ceil((100 * busy) - 1e-6)));
      open += opened_[bin];
    }
    return result;
  }

 private:
  void step(Nanoseconds time, double sign) {
    const double place = std::clamp(static_cast<double>(time) * bins_per_ns_, 0.0, double{kBusyBins});
    const auto bin = static_cast<std::size_t>(place);
    partial_[bin] += sign * (static_cast<double>(bin) + 1 - place);
    opened_[bin] += sign;
  }

  double bins_per_ns_;
  std::vector<double> partial_ = std::vector<double>(kBusyBins + 1);
  std::vector<double> opened_ = std::vector<double>(kBusyBins + 1);
};

class EventNames {
 public:
  EventNames(const StringPool& strings, std::vector<std::string>& names)
      : strings_(strings), names_(names), places_(strings.size(), kNoId) {
    names_ = {"(name left out)"};
  }

  std::int32_t place_of(std::int32_t id) {
    if (places_[id] != kNoId) return places_[id];
    if (bytes_ > kAllEventNameBytes) return 0;
    const std::string& name = strings_[static_cast<StringId>(id)];
    std::size_t cut = std::min(name.size(), kEventNameBytes);
    while (cut > 0 && cut < name.size() && (static_cast<unsigned char>(name[cut]) & 0xC0U) == 0x80U) --cut;
    names_.push_back(cut < name.size() ? name.substr(0, cut) + "…" : name);
    bytes_ += cut;
    return places_[id] = static_cast<std::int32_t>(names_.size()) - 1;
  }

 private:
  const StringPool& strings_;
  std::vector<std::string>& names_;
  std::vector<std::int32_t> places_;
  std::size_t bytes_ = 0;
};

bool is_detailed(const std::vector<Stretch>& stretches, Nanoseconds time) {
  const auto found =
      std::ranges::partition_point(stretches, [&](const Stretch& stretch) { return stretch.end <= time; });
  return found != stretches.end() && found->start <= time;
}

std::int32_t typical_inference(const TraceSummary& trace) {
  std::vector<std::pair<Nanoseconds, std::int32_t>> latencies;
  for (std::int32_t id = 0; id < std::ssize(trace.inferences); ++id) {
    const Inference& inference = trace.inferences[id];
    if (inference.reported) latencies.emplace_back(inference.end - inference.start, id);
  }
  if (latencies.empty()) return kNoId;
  const auto middle = latencies.begin() + (std::ssize(latencies) / 2);
  std::nth_element(latencies.begin(), middle, latencies.end());
  return middle->second;
}

// Lists the inferences that another view can select, with the most wanted first.
std::vector<std::int32_t> selectable_inferences(const TraceSummary& trace, std::int32_t typical,
                                                const std::vector<LatencySeries>& latency) {
  std::vector<std::int32_t> ids;
  if (typical != kNoId) ids.push_back(typical);
  for (const EngineTiming& timing : trace.timings) {
    for (const SlowInference& slow : timing.slowest) ids.push_back(slow.inference);
  }
  for (const LatencySeries& series : latency) {
    if (!series.engine) continue;  // it numbers another run's inferences
    for (const Outlier& outlier : series.outliers)
      ids.push_back(static_cast<std::int32_t>(outlier.inference));
  }
  return ids;
}

// All of them if they fit. Else an even sample, and each that a chart of latencies can lead to.
std::vector<std::int32_t> drawn_inferences(const TraceSummary& trace, std::vector<std::int32_t> ids,
                                           const std::vector<LatencySeries>& latency) {
  for (const LatencySeries& series : latency) {
    if (series.engine) ids.insert(ids.end(), series.inferences.begin(), series.inferences.end());
  }
  const std::size_t stride = (trace.inferences.size() / (kDrawnInferences + 1)) + 1;
  for (std::size_t id = 0; id < trace.inferences.size(); id += stride)
    ids.push_back(static_cast<std::int32_t>(id));
  sort_unique(ids);
  return ids;
}

std::string describe_aggregation(const Timeline& timeline, std::int64_t inferences) {
  std::string text;
  if (timeline.kept_events < timeline.events) {
    text = formatted(
        "Aggregated: {} of the trace's {} events are kept one by one, for a typical inference, the outliers "
        "and "
        "stretches spread over the trace. Elsewhere each lane shows how busy it was, in bins of {} ms. All "
        "times "
        "in this report come from every event.",
        format_count(timeline.kept_events), format_count(timeline.events),
        format_ms(to_ms(timeline.end) / kBusyBins));
  }
  if (std::ssize(timeline.inferences) < inferences) {
    text += formatted("{}{} of {} inferences are drawn.", text.empty() ? "" : " ",
                      format_count(std::ssize(timeline.inferences)), format_count(inferences));
  }
  return text;
}

// Keeps the stages that fall in the detailed stretches, on the first few threads.
std::vector<StageLane> stage_lanes(const Frame& frame, const std::vector<Stretch>& detailed) {
  constexpr std::size_t kMostSpans = 100'000;
  std::vector<StageLane> lanes;
  const StageSpan* last = nullptr;
  std::size_t kept = 0;
  for (const StageSpan& span : frame.spans) {
    if (!is_detailed(detailed, span.start) && !is_detailed(detailed, span.end)) continue;
    const bool is_new = last == nullptr || last->process != span.process || last->thread != span.thread;
    if ((is_new && lanes.size() == kCallLanes) || ++kept > kMostSpans) break;
    if (is_new) lanes.push_back({formatted("Stages, thread {}", span.thread), {}});
    lanes.back().spans.push_back(*(last = &span));
  }
  return lanes;
}

std::vector<Stretch> find_pauses(const Trace& trace) {
  std::set<std::uint32_t> pausing;
  for (const Window& window : trace.windows) pausing.insert(window.process);
  if (!std::ranges::all_of(trace.ops, [&](const GpuOp& op) { return pausing.contains(op.process); }))
    return {};
  std::vector<Stretch> traced;
  traced.reserve(trace.windows.size());
  for (const Window& window : trace.windows) traced.push_back({window.start, window.end});
  traced = merge_stretches(std::move(traced));
  std::vector<Stretch> pauses;
  for (std::size_t next = 1; next < traced.size(); ++next)
    pauses.push_back({traced[next - 1].end, traced[next].start});
  return pauses;
}

}  // namespace

std::optional<Timeline> build_timeline(const Profile& profile, const std::vector<LatencySeries>& latency) {
  if (!profile.trace || !profile.trace->events) return std::nullopt;
  const TraceSummary& trace = *profile.trace;
  Timeline timeline;
  timeline.end = std::max<Nanoseconds>(1, trace.phases.empty() ? 0 : trace.phases.back().end);

  std::map<LaneKey, std::int64_t> counts;
  std::vector<Nanoseconds> starts;
  visit_events(trace, [&](const LaneKey& lane, const TimelineEvent& event) {
    ++counts[lane];
    starts.push_back(event.start);
    timeline.end = std::max(timeline.end, event.end);
  });
  if (starts.empty()) return std::nullopt;
  std::ranges::stable_sort(starts);  // a merge sort, which suits a few sorted runs
  timeline.events = std::ssize(starts);
  timeline.pauses = find_pauses(*trace.events);
  timeline.typical = typical_inference(trace);
  const std::vector<std::int32_t> selectable = selectable_inferences(trace, timeline.typical, latency);
  timeline.detailed = choose_detail_stretches(trace, selectable, starts, kDetailedEvents);

  const std::map<LaneKey, std::size_t> places = make_lanes(counts, timeline.lanes);
  std::vector<BusyBins> busy(timeline.lanes.size(), BusyBins(timeline.end));
  EventNames names(trace.events->strings, timeline.names);
  visit_events(trace, [&](const LaneKey& lane, TimelineEvent event) {
    const std::size_t place = places.at(lane);
    busy[place].add(event);
    if (!is_detailed(timeline.detailed, event.start)) return;
    event.name = names.place_of(event.name);
    timeline.lanes[place].events.push_back(event);
    ++timeline.kept_events;
  });
  for (std::size_t place = 0; place < timeline.lanes.size(); ++place) {
    Lane& lane = timeline.lanes[place];
    lane.busy_percent = busy[place].percents();
    std::ranges::stable_sort(
        lane.events, [](const TimelineEvent& a, const TimelineEvent& b) { return a.start < b.start; });
  }
  if (profile.frame) timeline.stage_lanes = stage_lanes(*profile.frame, timeline.detailed);
  timeline.inferences = drawn_inferences(trace, selectable, latency);
  timeline.aggregated = describe_aggregation(timeline, std::ssize(trace.inferences));
  return timeline;
}

}  // namespace layerscope
