#include "present/diff_views.hpp"

#include "present/profile_views.hpp"

namespace layerscope {
namespace {

std::optional<double> if_known(bool known, double ms) { return known ? std::optional(ms) : std::nullopt; }

void write_diff_run(JsonWriter& json, const DiffRun& run) {
  json.field("label", run.label);
  write_inputs(json, run.inputs);
  json.field_or_null("gpu", run.gpu);
  json.field_or_null("tensorrt", run.tensorrt);
  json.field("iterations", run.iterations);
  json.field("batch", run.batch);
  json.field("layer_count", run.layer_count);
  json.field("total_ms", run.total_ms);
  json.field("gpu_ms", run.gpu_ms);
  json.field("frame_ms", run.frame_ms);
  json.field("frames_per_second", run.frames_per_second);
  json.field("throughput_qps", run.throughput_qps);
  json.field("joules", run.joules);
}

void write_diff_gate(JsonWriter& json, const DiffGate& gate) {
  json.key("gate").begin_object();
  const bool known = !gate.measure.empty();
  const double change = change_between(gate.before_ms, gate.after_ms);
  json.field_or_null("measure", gate.measure);
  json.field("before_ms", if_known(known, gate.before_ms));
  json.field("after_ms", if_known(known, gate.after_ms));
  json.field("delta_ms", if_known(known, change));
  json.field("noise_ms", if_known(known, gate.noise_ms));
  const auto ratio_at = [&](double ms) { return 1 + (ms / gate.before_ms); };
  json.field("ratio_interval", known && gate.before_ms > 0
                                   ? std::optional(std::vector{ratio_at(change - gate.noise_ms),
                                                               ratio_at(change + gate.noise_ms)})
                                   : std::nullopt);
  json.field("objections", gate.objections);
  json.field("fail_above", gate.fail_above);
  json.field("tripped", gate.tripped);
  json.end_object();
}

void write_diff_group(JsonWriter& json, const DiffGroup& group, bool timed) {
  json.field("name", group.name);
  json.field("before", group.sides.front().names);
  json.field("after", group.sides.back().names);
  json.field("before_ms", if_known(timed, group.sides.front().ms));
  json.field("after_ms", if_known(timed, group.sides.back().ms));
  json.field("delta_ms", if_known(timed, group.delta_ms));
  json.field("noise_ms", if_known(timed, group.noise_ms));
  json.field("cause", name_of(group.cause));
  json.field_or_null("detail", group.detail);
  json.field_or_null("matched_by", name_of(group.matched_by));
  json.objects("runs", group.sides, [&](const DiffSide& side) {
    json.field("ms", if_known(timed, side.ms));
    json.field("layers", side.layers);
    json.field("names", side.names);
  });
}

void write_diff_rows(JsonWriter& json, std::string_view key, const std::vector<DiffRow>& rows) {
  json.objects(key, rows, [&json](const DiffRow& row) {
    json.field("name", row.name);
    json.field("ms", row.ms);
  });
}

}  // namespace

void write_diff(JsonWriter& json, const Diff& diff) {
  json.field("schema", 1);
  json.field("warnings", diff.warnings);
  json.objects("runs", diff.runs, [&json](const DiffRun& run) { write_diff_run(json, run); });
  std::vector<std::string> setup;
  setup.reserve(diff.setup.size());
  for (const SetupChange& change : diff.setup) setup.push_back(change.text);
  json.field("setup", setup);
  json.field("before_ms", diff.before_ms());
  json.field("after_ms", diff.after_ms());
  json.field("delta_ms", if_known(diff.before_ms().has_value(), diff.delta_ms()));
  write_diff_gate(json, diff.gate);
  const auto write_group = [&](const DiffGroup& group) { write_diff_group(json, group, diff.timed); };
  json.objects("groups", diff.groups, write_group);
  json.objects("kernel_groups", diff.kernel_groups, write_group);
  json.objects("causes", diff.causes, [&](const DiffCause& cause) {
    json.field("cause", name_of(cause.cause));
    json.field("delta_ms", if_known(diff.timed, cause.delta_ms));
    json.field("groups", cause.groups);
  });
  json.objects("quantization_losses", diff.quantization_losses, [&json](const QuantizationChange& loss) {
    json.field("nodes", loss.nodes);
    json.field("qdq_nodes", loss.qdq_nodes);
    json.field("before_ms", loss.before_ms);
    json.field("after_ms", loss.after_ms);
  });
  json.field_or_null("quantization_advice", diff.quantization_advice);
  write_diff_rows(json, "stages", diff.stages);
  write_diff_rows(json, "types", diff.types);
  write_diff_rows(json, "precisions", diff.precisions);
  write_diff_rows(json, "modules", diff.modules);
  write_diff_rows(json, "findings", diff.findings);
  json.objects("memory", diff.memory, [&json](const DiffMemory& row) {
    json.field("name", row.name);
    json.field("bytes", row.bytes);
  });
}

std::string diff_json(const Diff& diff) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  write_diff(json, diff);
  json.end_object();
  return json.take() + '\n';
}

}  // namespace layerscope
