#include "present/report/report_views.hpp"

#include <algorithm>
#include <span>

#include "model/trace_summary.hpp"
#include "present/profile_views.hpp"
#include "present/report/page_data.hpp"

namespace layerscope {
namespace {

std::optional<double> part_of(std::optional<double> part, std::optional<double> whole) {
  return part && whole > 0.0 && part <= whole ? std::optional(*part / *whole) : std::nullopt;
}

void write_report_summary(JsonWriter& json, const Profile& profile, const Report& report) {
  json.field("title", report.title);
  json.key("headline").begin_object();
  json.field("label", report.headline.label);
  json.field("mean_ms", report.headline.ms);
  json.field("basis", name_of(report.headline.basis));
  json.field("advice", report.headline.advice);
  json.end_object();
  json.field("slowest", report.slowest);
  Basis basis = Basis::kMeasured;
  for (const Layer& layer : profile.layers) basis = std::max(basis, layer.basis);
  json.field("total_basis", name_of(basis));
  json.field("engine_titles", engine_titles(profile));
  json.objects("findings", profile.findings, [&](const Finding& finding) {
    const std::vector<RowId> rows = finding.rows();
    // Copies and idle time are no part of the layers' sum.
    json.field("share", rows.empty() ? std::nullopt : part_of(finding.at_stake_ms, profile.total_ms));
    json.field("count", rows.size());
    write_row_ids(json, rows);
  });
}

// Writes the layers with the largest first.
void write_sizes(JsonWriter& json, std::string_view key, const std::vector<std::optional<double>>& bytes,
                 std::optional<double> total) {
  std::vector<int> layers;
  for (int id = 0; id < std::ssize(bytes); ++id) {
    if (bytes[id] > 0.0) layers.push_back(id);
  }
  std::ranges::stable_sort(layers, std::greater{}, [&](int id) { return bytes[id]; });
  json.key(key).begin_object();
  json.field("bytes", total);
  json.objects("layers", layers, [&](int id) {
    json.field("layer", id);
    json.field("bytes", bytes[id]);
    json.field("share", part_of(bytes[id], total));
  });
  json.end_object();
}

void write_tensor_sizes(JsonWriter& json, const MemoryUse& memory) {
  json.key("sizes").begin_object();
  write_sizes(json, "weights", memory.weight_bytes, memory.total_weight_bytes);
  write_sizes(json, "outputs", memory.output_bytes, memory.total_output_bytes);
  json.field("unsized_layers", memory.unsized_layers);
  json.field("from_model", memory.from_model);
  json.end_object();
}

void write_series(JsonWriter& json, const LatencySeries& series) {
  json.field("measure", series.measure);
  json.field("engine", series.engine);
  json.field("gpu", series.gpu);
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
  });
}

// What the JSON's "trace.engines" leaves to its reader.
void write_timing_extras(JsonWriter& json, const EngineTiming& timing) {
  json.objects("slowest", timing.slowest, [&](const SlowInference& slow) {
    json.field("inference", slow.inference);
    json.field("gap", slow.cause == SlowCause::kGap ? std::optional(std::vector{slow.gap_start, slow.gap_end})
                                                    : std::nullopt);
  });
  if (!json.begin_object_if("shares", timing.ledger.has_value())) return;
  const Ledger& ledger = *timing.ledger;
  const auto write_share = [&](std::string_view key, double ms) {
    json.field(key, ledger.wall_ms > 0 ? ms / ledger.wall_ms : 0);
  };
  write_share("kernels_ms", ledger.kernels_ms);
  write_share("copies_ms", ledger.copies_ms);
  write_share("operators_ms", ledger.operators_ms);
  write_share("other_work_ms", ledger.other_work_ms);
  write_share("launch_ms", ledger.launch_ms);
  write_share("gaps_ms", ledger.gaps_ms);
  write_share("sync_ms", ledger.sync_ms);
  write_share("host_ms", ledger.host_ms);
  json.end_object();
}

}  // namespace

void write_report(JsonWriter& json, const Profile& profile, const Report& report) {
  write_report_summary(json, profile, report);
  write_report_groups(json, profile, report);
  write_report_modules(json, profile, report);
  write_folds(json, profile, report);
  write_regions(json, profile, report);
  write_tensor_sizes(json, report.memory);
  json.objects("series", report.latency, [&](const LatencySeries& series) { write_series(json, series); });
  json.objects("timings", profile.trace ? std::span(profile.trace->timings) : std::span<EngineTiming>(),
               [&](const EngineTiming& timing) { write_timing_extras(json, timing); });
  if (!json.begin_object_if("timeline", report.timeline.has_value())) return;
  write_timeline(json, *profile.trace, profile.layers, *report.timeline);
  json.end_object();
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
  json.field("slowdown", waterfalls.speedup > 0.0 ? std::optional(1 / *waterfalls.speedup) : std::nullopt);
  json.field("within_noise", waterfalls.within_noise);
  json.field("outside_ms", waterfalls.outside_ms);
}

}  // namespace layerscope
