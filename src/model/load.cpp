#include "model/load.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/saved_json.hpp"

namespace layerscope {
namespace {

void write_load_point(JsonWriter& json, const LoadPoint& point) {
  json.field("label", point.label());
  for (const auto& [name, member] : kLoadCounts) json.field(name, point.*member);
  if (json.begin_object_if("shapes", !point.shapes.empty())) {
    for (const auto& [name, shape] : point.shapes) json.field(name, shape);
    json.end_object();
  }
  json.field_or_null("phase", name_of(point.phase));
  for (const auto& [name, member] : kLoadFigures) json.field(name, point.*member);
  json.field("items_per_inference", point.items_per_inference);
  json.field("items_per_second", point.items_per_second());
  json.field_or_null("memory_basis", !point.memory_bytes       ? ""
                                     : point.memory_is_derived ? "derived"
                                                               : "measured");
  json.field("lacks_memory", point.lacks_memory);
  json.field_or_null("note", point.note);
  json.objects("modules", point.modules, [&](const ModuleTime& module) {
    json.field("name", module.name);
    json.field("mean_ms", module.mean_ms);
  });
}

}  // namespace

std::string LoadPoint::label() const {
  if (phase) return formatted("{}{}", name_of(phase), context ? " at " + counted(*context, "token") : "");
  std::vector<std::string> words;
  if (streams) words.push_back(counted(*streams, "stream"));
  if (concurrency) words.push_back(formatted("concurrency {}", *concurrency));
  if (rate) words.push_back(formatted("{} requests a second", format_rate(*rate)));
  if (batch) words.push_back(formatted("batch {}", *batch));
  for (const auto& [name, shape] : shapes) words.push_back(formatted("{}:{}", name, shape));
  return words.empty() ? "this load" : join(words, ", ");
}

bool Load::is_over_shapes() const {
  return is_of_decoder() || std::ranges::any_of(points, [&](const LoadPoint& point) {
           return point.shapes != points.front().shapes;
         });
}

void write_load_members(JsonWriter& json, const Load& load) {
  json.field("best", load.best);
  json.field("peak", load.peak);
  json.field("p99_limit_ms", load.p99_limit_ms);
  json.field_or_null("bottleneck", name_of(load.bottleneck));
  json.field("still_growing", load.is_still_growing);
  json.field("over_shapes", load.is_over_shapes());
  json.field("includes_profiler", load.includes_profiler);
  json.objects("points", load.points, [&](const LoadPoint& point) {
    write_load_point(json, point);
    json.field("within_limit", load.is_within_limit(point));
  });
  json.objects("growth", load.growth, [&](const Growth& growth) {
    json.field("from", growth.from);
    json.field("to", growth.to);
    json.field("by", growth.by_module ? "module" : "layer");
    json.objects("parts", growth.parts, [&](const Growth::Part& part) {
      json.field("name", part.name);
      json.field("from_ms", part.from_ms);
      json.field("to_ms", part.to_ms);
    });
  });
  json.objects("settings", load.settings, [&](const HostSettings& settings) {
    json.field("host", settings.host);
    json.field("file", settings.file);
    json.field("text", settings.text);
  });
}

std::string saved_load(const Load& load) { return saved_json("layerscope-load", write_load_members, load); }

}  // namespace layerscope
