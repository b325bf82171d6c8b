#include "present/report/report_views.hpp"

#include "present/profile_views.hpp"

namespace layerscope {
namespace {

void write_timed(JsonWriter& json, const std::optional<double>& mean_ms, Basis basis) {
  json.field("mean_ms", mean_ms);
  json.field("basis", name_of(basis));
}

void write_report_summary(JsonWriter& json, const Report& report) {
  json.field("title", report.title);
  json.key("headline").begin_object();
  json.field("label", report.headline.label);
  write_timed(json, report.headline.ms, report.headline.basis);
  json.field("advice", report.headline.advice);
  json.end_object();
  json.field("slowest", report.slowest);
  json.key("rest").begin_object();
  json.field("name", report.rest.name);
  write_timed(json, report.rest.mean_ms, report.rest.basis);
  json.field("layers", report.rest.layers);
  json.end_object();
}

void write_memory(JsonWriter& json, const MemoryUse& memory) {
  json.key("memory").begin_object();
  json.field("weight_bytes", memory.weight_bytes);
  json.field("output_bytes", memory.output_bytes);
  json.field("total_weight_bytes", memory.total_weight_bytes);
  json.field("total_output_bytes", memory.total_output_bytes);
  json.field("unsized_layers", memory.unsized_layers);
  json.field("from_model", memory.from_model);
  json.end_object();
}

void write_series(JsonWriter& json, const LatencySeries& series) {
  json.field("label", series.label);
  write_spread(json, "spread", series.spread);
  json.field("count", series.count);
  json.field("inferences", series.inferences);
  json.field("ms", series.ms);
  json.key("histogram").begin_object();
  json.field("start_ms", series.histogram.start_ms);
  json.field("bin_ms", series.histogram.bin_ms);
  json.field("counts", series.histogram.counts);
  json.field("beyond", series.histogram.beyond);
  json.end_object();
  json.field("outlier_above_ms", series.outlier_above_ms);
  json.field("outlier_count", series.outlier_count);
  json.objects("outliers", series.outliers, [&](const Outlier& outlier) {
    json.field("inference", outlier.inference);
    json.field("ms", outlier.ms);
    json.field("excess_ms", outlier.excess_ms);
    json.field("layer", outlier.layer);
    json.field("gap", outlier.gap);
  });
}

}  // namespace

void write_report(JsonWriter& json, const Profile& profile, const Report& report) {
  write_report_summary(json, report);
  json.key("groupings").begin_object();
  for (const Grouping& grouping : report.groupings) write_groups(json, grouping.by, grouping);
  write_groups(json, report.reformats.by, report.reformats);
  json.end_object();
  json.field("reformat_ms", report.reformat_ms);
  write_modules(json, report.modules);
  json.field("module_own_ms", report.module_own_ms);
  write_memory(json, report.memory);
  json.objects("folds", report.folds, [&](const Fold& fold) {
    json.field("kind", fold.kind);
    json.field("label", fold.label);
    json.field("first", fold.first);
    json.field("last", fold.last);
    json.field("parent", fold.parent);
    write_timed(json, fold.mean_ms, fold.basis);
  });
  json.objects("series", report.latency, [&](const LatencySeries& series) { write_series(json, series); });
  json.key("timeline");
  if (report.timeline) {
    json.begin_object();
    write_timeline(json, *profile.trace, *report.timeline);
    json.end_object();
  } else {
    json.null();
  }
}

void write_waterfalls(JsonWriter& json, const Waterfalls& waterfalls) {
  const auto write_step = [&](const Step& step) {
    json.field("index", step.index);
    json.field("count", step.count);
    json.field("from_ms", step.from_ms);
    json.field("delta_ms", step.delta_ms);
  };
  json.objects("group_steps", waterfalls.groups, write_step);
  json.objects("cause_steps", waterfalls.causes, write_step);
  json.field("speedup", waterfalls.speedup);
  json.field("within_noise", waterfalls.within_noise);
  json.field("outside_ms", waterfalls.outside_ms);
}

}  // namespace layerscope
