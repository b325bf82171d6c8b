#include <algorithm>
#include "present/json_sections.hpp"

namespace layerscope {
namespace {

std::optional<double> quotient(std::optional<double> amount, std::optional<double> per, double scale = 1) {
  if (!amount || !per || *per <= 0) return std::nullopt;
  return *amount / *per * scale;
}

}  // namespace

void write_roofline(JsonWriter& json, const Profile& profile) {
  if (!json.begin_object_if("roofline", profile.roofline.has_value())) return;
  const Roofline& roofline = *profile.roofline;
  json.field("gpu", roofline.gpu);
  json.field("source", roofline.source);
  const auto is_measured = [](const Layer& layer) { return layer.work && layer.work->bound; };
  json.field("basis", std::ranges::any_of(profile.layers, is_measured) ? "measured" : "estimated");
  json.field_or_null("compute_capability", roofline.compute_capability);
  json.field("bytes_per_s", roofline.bytes_per_s);
  json.field("cache_bytes", roofline.cache_bytes);
  json.field("launch_ms", roofline.launch_ms);
  json.objects("ceilings", roofline.ceilings, [&json](const Ceiling& ceiling) {
    json.field("math", ceiling.math);
    json.field("tensor_cores", ceiling.tensor_cores);
    json.field("operations_per_s", ceiling.operations_per_s);
  });
  json.end_object();
}

void write_work(JsonWriter& json, const Layer& layer) {
  if (!json.begin_object_if("work", layer.work.has_value())) return;
  const Work& work = *layer.work;
  json.field("operations", work.operations);
  json.field("bytes", work.bytes);
  json.field("intensity", quotient(work.operations, work.bytes));
  json.field("operations_per_s", quotient(work.operations, layer.mean_ms, 1e3));
  json.field("bytes_per_s", quotient(work.bytes, layer.mean_ms, 1e3));
  json.field_or_null("math", work.math);
  json.field("tensor_cores", work.tensor_cores);
  json.field("peak_operations_per_s", work.peak_operations_per_s);
  json.field("arithmetic_ms", work.arithmetic_ms);
  json.field("traffic_ms", work.traffic_ms);
  json.field("limit_ms", work.limit_ms);
  json.field("of_limit", work.of_limit);
  json.field_or_null("bound", name_of(work.bound));
  json.field_or_null("verdict", work.verdict());
  json.field("basis", work.bound ? "measured" : "estimated");
  json.field("bytes_basis", work.bytes_measured ? "measured" : "estimated");
  json.field_or_null("above_peak", work.above_peak);
  json.end_object();
}

}  // namespace layerscope
