#include "present/json_sections.hpp"

#include <span>

namespace layerscope {

void write_frame(JsonWriter& json, const std::optional<Frame>& frame) {
  const double frame_ms = frame ? frame->mean_ms() : 0;
  json.objects(
      "stages", frame ? std::span(frame->stages) : std::span<const Stage>(), [&](const Stage& stage) {
        json.field("name", stage.name);
        json.field("mean_ms", stage.mean_ms);
        json.field("cpu_ms", stage.cpu_ms);
        json.field("gpu_ms", stage.gpu_ms);
        json.field("wait_ms", stage.wait_ms);
        json.field("basis", name_of(stage.basis));
        json.field("engine", stage.engines.empty() ? std::nullopt : std::optional(stage.engines.front()));
        json.field("engines", stage.engines);
        json.field("kind", name_of(stage.kind));
        json.field("share",
                   stage.lane == 0 && frame_ms > 0 ? std::optional(stage.mean_ms / frame_ms) : std::nullopt);
        json.field_or_null("place", stage.place);
        json.field("lane", stage.lane);
        json.objects("parts", stage.parts, [&](const StagePart& part) {
          json.field("name", part.name);
          json.field_or_null("place", part.place);
          json.field("depth", part.depth);
          json.field("mean_ms", part.mean_ms);
        });
      });
  if (!json.begin_object_if("frame", frame.has_value()) || !frame) return;
  json.field("unit", frame->unit);
  json.field("source", frame->source);
  json.field("count", frame->count);
  json.field("mean_ms", frame_ms);
  json.field("period_ms", frame->period_ms);
  json.field("per_second", frame->rate());
  json.field("engine_ms", frame->engine_ms);
  json.field("per_second_without_engines", frame->rate_without_engines());
  json.field("kernel_ms", frame->kernel_ms);
  json.field("slowest", &frame->slowest() - frame->stages.data());
  json.field("overlaps", frame->is_pipeline);
  json.field("includes_profiler", frame->includes_profiler);
  json.end_object();
}

}  // namespace layerscope
