#include "present/profile_views.hpp"

#include "model/trial_json.hpp"
#include "present/json_sections.hpp"

namespace layerscope {
namespace {

void write_run_facts(JsonWriter& json, const RunFacts& run) {
  json.key("run").begin_object();
  json.field_or_null("gpu", run.gpu.name);
  json.field_or_null("tensorrt", run.tensorrt);
  json.field_or_null("compute_capability", run.gpu.compute_capability);
  json.field("multiprocessors", run.gpu.multiprocessors);
  json.field("clock_ghz", run.gpu.clock_ghz);
  json.field("memory_clock_ghz", run.gpu.memory_clock_ghz);
  json.field("memory_bus_bits", run.gpu.memory_bus_bits);
  json.field("memory_bytes", run.gpu.memory_bytes);
  json.field("throttling", run.gpu.throttling);
  if (json.begin_object_if("board", run.board.has_value())) {
    write_board_members(json, run.board.value());
    json.end_object();
  }
  json.field_or_null("command", run.command);
  json.field_or_null("model", run.model);
  json.field_or_null("precision", run.precision);
  json.field_or_null("method", name_of(run.method));
  json.field("requested_iterations", run.requested_iterations);
  json.field("dla_core", run.dla_core);
  json.key("options").begin_object();
  for (const auto& [name, value] : run.options) json.field(name, value);
  json.end_object();
  json.end_object();
}

void write_latency_facts(JsonWriter& json, const Latency& latency) {
  json.key("latency").begin_object();
  json.field("host_ms", latency.host.central());
  json.field("gpu_ms", latency.gpu.central());
  json.field("enqueue_ms", latency.enqueue.central());
  json.field("h2d_ms", latency.h2d.central());
  json.field("d2h_ms", latency.d2h.central());
  json.field("queue_ms", latency.queue_ms);
  json.field("throughput_qps", latency.throughput_qps);
  json.field("includes_profiler", latency.includes_profiler);
  write_untraced(json, latency.untraced);
  json.key("spread").begin_object();
  write_spread(json, "host", latency.host);
  write_spread(json, "gpu", latency.gpu);
  write_spread(json, "enqueue", latency.enqueue);
  write_spread(json, "h2d", latency.h2d);
  write_spread(json, "d2h", latency.d2h);
  json.end_object();
  json.end_object();
}

void write_load(JsonWriter& json, const std::optional<Load>& load) {
  if (!json.begin_object_if("load", load.has_value()) || !load) return;
  write_load_members(json, *load);
  json.end_object();
}

void write_layer_tensors(JsonWriter& json, std::string_view key, const std::vector<Tensor>& tensors) {
  json.objects(key, tensors, [&](const Tensor& tensor) {
    json.field("name", tensor.name);
    json.field("shape", tensor.shape);
    json.field_or_null("dtype", tensor.dtype);
    json.field_or_null("format", tensor.format);
  });
}

void write_layer_members(JsonWriter& json, const Profile& profile, const Layer& layer) {
  json.field("name", layer.name);
  json.field("title", layer.title);
  json.field("mean_ms", layer.mean_ms);
  json.field("reported_ms", layer.reported_ms);
  json.field_or_null("basis", layer.mean_ms ? name_of(layer.basis) : "");
  const bool has_share = layer.mean_ms && profile.total_ms.value_or(0) > 0;
  json.field("share", has_share ? std::optional(profile.share_of(*layer.mean_ms)) : std::nullopt);
  json.field("ran_in", layer.ran_in);
  json.field("sources", layer.sources);
  json.field("source_shares", layer.source_shares);
  json.field("role", name_of(layer.role));
  json.field("device", name_of(layer.device));
  json.field_or_null("type", layer.type);
  json.field_or_null("precision", layer.precision);
  json.field_or_null("layer_type", layer.detail.layer_type);
  json.field_or_null("tactic", layer.detail.tactic);
  write_spread(json, "spread", layer.spread);
  write_layer_tensors(json, "inputs", layer.detail.inputs);
  write_layer_tensors(json, "outputs", layer.detail.outputs);
  json.objects("kernels", layer.kernels, [&](const LayerKernel& kernel) {
    json.field("name", kernel.name);
    json.field("calls", kernel.calls);
    json.field("mean_ms", kernel.mean_ms);
    json.field("is_copy", kernel.is_copy);
  });
  write_work(json, layer);
  write_counters(json, layer);
  json.field("estimated_joules", layer.mean_ms ? profile.joules_of(*layer.mean_ms) : std::nullopt);
  json.field_or_null("placed_by", name_of(layer.placed_by));
}

void write_layer_and_steps(JsonWriter& json, const Profile& profile, const Layer& layer) {
  json.field("id", &layer - profile.layers.data());
  json.field("engine", layer.engine);
  write_layer_members(json, profile, layer);
  json.objects("steps", layer.steps, [&](const Layer& step) {
    write_layer_members(json, profile, step);
    json.field_or_null("range", step.detail.range);
    json.field_or_null("listed_as", step.detail.listed_as);
  });
}

void write_group_work(JsonWriter& json, const GroupWork& work, std::int64_t repeats) {
  json.field("flops", work.operations);
  json.field("weights", work.weights);
  json.field("bytes", work.bytes);
  json.field("repeats", repeats);
}

}  // namespace

void write_spread(JsonWriter& json, std::string_view key, const Spread& spread) {
  if (!json.begin_object_if(key, spread.typical().has_value())) return;
  json.field("mean_ms", spread.mean);
  json.field("median_ms", spread.median);
  json.field("min_ms", spread.min);
  json.field("max_ms", spread.max);
  json.field("p90_ms", spread.p90);
  json.field("p95_ms", spread.p95);
  json.field("p99_ms", spread.p99);
  json.field("stddev_ms", spread.stddev);
  json.end_object();
}

void write_inputs(JsonWriter& json, const std::vector<InputFile>& inputs) {
  json.objects("inputs", inputs, [&](const InputFile& input) {
    json.field("path", input.path);
    json.field("format", input.format);
  });
}

void write_findings(JsonWriter& json, const std::vector<Finding>& findings) {
  json.objects("findings", findings, [&](const Finding& finding) {
    json.field("id", finding.id);
    json.field("severity", name_of(finding.severity));
    json.field("message", finding.message);
    json.field("evidence", finding.evidence);
    json.field("fix", finding.fix);
    json.field_or_null("command", finding.command);
    json.field("layers", finding.layers);
    json.field("at_stake_ms", finding.at_stake_ms);
  });
}

void write_groups(JsonWriter& json, std::string_view key, const Grouping& grouping) {
  json.objects(key, grouping.groups, [&](const Group& group) {
    json.field("name", group.name);
    json.field("mean_ms", group.mean_ms);
    json.field_or_null("basis", group.mean_ms ? name_of(group.basis) : "");
    json.field("layers", group.layers);
    write_group_work(json, group.work, group.repeats);
  });
}

void write_modules(JsonWriter& json, const std::vector<Module>& modules) {
  json.objects("modules", modules, [&](const Module& module) {
    json.field("name", module.name);
    json.field("label", module.label);
    json.field("parent", module.parent < 0 ? std::nullopt : std::optional(module.parent));
    json.field("depth", module.depth);
    json.field("mean_ms", module.mean_ms);
    json.field_or_null("basis", module.mean_ms ? name_of(module.basis) : "");
    json.field("layers", module.layers);
    write_group_work(json, module.work, module.repeats);
  });
}

void write_summary(JsonWriter& json, const Profile& profile) {
  json.field("warnings", profile.warnings);
  json.field("iterations", profile.iterations);
  json.field("total_ms", profile.total_ms);
  json.field("layer_count", std::ssize(profile.layers));
  write_latency_facts(json, profile.latency);
  write_frame(json, profile.frame);
  write_load(json, profile.load);
  write_findings(json, profile.findings);
}

void write_profile(JsonWriter& json, const Profile& profile) {
  json.field("schema", 1);
  write_inputs(json, profile.inputs);
  json.field("warnings", profile.warnings);
  write_run_facts(json, profile.run);
  json.objects("engines", profile.engines, [&](const Engine& engine) {
    json.field("id", &engine - profile.engines.data());
    json.field("name", engine.name);
    json.field("iterations", engine.iterations);
    json.field("total_ms", engine.total_ms);
  });
  json.field("iterations", profile.iterations);
  json.field("total_ms", profile.total_ms);
  json.field("partial", profile.partial);
  json.field("model_only", profile.model_only);
  write_latency_facts(json, profile.latency);
  write_frame(json, profile.frame);
  write_load(json, profile.load);
  json.objects("layers", profile.layers,
               [&](const Layer& layer) { write_layer_and_steps(json, profile, layer); });
  json.objects("edges", profile.edges, [&](const Edge& edge) {
    json.field("from", edge.from);
    json.field("to", edge.to);
    json.field("input", edge.input);
  });
  json.field("bindings", profile.bindings);
  write_trace(json, profile);
  write_model(json, profile);
  write_roofline(json, profile);
  write_memory(json, profile);
  write_energy(json, profile.run.energy);
  write_trial_record(json, profile.trials);
  write_findings(json, profile.findings);
  json.objects("notes", profile.notes, [&](const Note& note) {
    json.field("id", note.id);
    json.field("text", note.text);
  });
}

}  // namespace layerscope
