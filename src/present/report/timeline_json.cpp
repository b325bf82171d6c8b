// Events go out as columns of nanoseconds, each start counted from the one before, which compresses well.
#include "model/trace_summary.hpp"
#include "present/report/report_views.hpp"

namespace layerscope {
namespace {

template <typename Cell>
void write_event_column(JsonWriter& json, std::string_view key, const Lane& lane, Cell cell) {
  json.key(key).begin_array();
  for (const TimelineEvent& event : lane.events) json.value(cell(event));
  json.end_array();
}

void write_lane(JsonWriter& json, const Lane& lane) {
  json.field("label", lane.label);
  json.field("is_calls", lane.is_calls);
  json.field("busy_percent", lane.busy_percent);
  Nanoseconds previous = 0;
  write_event_column(json, "start_steps", lane, [&](const TimelineEvent& event) {
    const Nanoseconds step = event.start - previous;
    previous = event.start;
    return step;
  });
  write_event_column(json, "durations", lane,
                     [](const TimelineEvent& event) { return event.end - event.start; });
  write_event_column(json, "names", lane, [](const TimelineEvent& event) { return event.name; });
  write_event_column(json, "layers", lane, [](const TimelineEvent& event) { return event.layer; });
  write_event_column(json, "inferences", lane, [](const TimelineEvent& event) { return event.inference; });
  write_event_column(json, "kinds", lane,
                     [](const TimelineEvent& event) { return static_cast<int>(event.kind); });
}

}  // namespace

void write_timeline(JsonWriter& json, const TraceSummary& trace, const Timeline& timeline) {
  json.field("end", timeline.end);
  json.field("names", timeline.names);
  json.field("typical", timeline.typical);
  json.field_or_null("aggregated", timeline.aggregated);
  json.objects("detailed", timeline.detailed, [&](const Stretch& stretch) {
    json.field("start", stretch.start);
    json.field("end", stretch.end);
  });
  json.objects("lanes", timeline.lanes, [&](const Lane& lane) { write_lane(json, lane); });
  json.objects("inferences", timeline.inferences, [&](std::int32_t id) {
    const Inference& inference = trace.inferences[id];
    json.field("id", id);
    json.field("start", inference.start);
    json.field("duration", inference.end - inference.start);
    json.field("gpu_lead", inference.gpu_start - inference.start);
    json.field("gpu_duration", inference.gpu_end - inference.gpu_start);
    json.field("work", inference.work);
    json.field("engine", inference.engine);
    json.field("phase", name_of(inference.phase));
  });
}

}  // namespace layerscope
