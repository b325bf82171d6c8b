#include "present/json_sections.hpp"

namespace layerscope {
namespace {

void write_live_memory(JsonWriter& json, const std::optional<LiveMemory>& live) {
  if (!json.begin_object_if("live", live.has_value()) || !live) return;
  json.field("basis", name_of(Basis::kEstimated));
  json.field("bytes", live->bytes);
  json.field("peak_bytes", live->peak_bytes());
  json.field("peak_layer", live->peak_layer);
  json.field("unknown_layers", live->unknown_layers);
  json.objects("tensors", live->tensors, [&](const LiveTensor& tensor) {
    json.field("name", tensor.name);
    json.field("bytes", tensor.bytes);
    json.field("layer", tensor.layer);
    json.field("module", tensor.module);
  });
  json.objects("modules", live->modules, [&](const ModuleBytes& module) {
    json.field("name", module.name);
    json.field("bytes", module.bytes);
  });
  json.end_object();
}

std::string_view basis_if(std::optional<double> known, bool is_derived) {
  return known ? name_of(is_derived ? Basis::kDerived : Basis::kMeasured) : "";
}

}  // namespace

void write_counters(JsonWriter& json, const Layer& layer) {
  if (!json.begin_object_if("counters", layer.counters.has_value()) || !layer.counters) return;
  const Counters& counters = *layer.counters;
  json.field("dram_read_bytes", counters.dram_read_bytes);
  json.field("dram_write_bytes", counters.dram_write_bytes);
  json.field("l2_bytes", counters.l2_bytes);
  json.field("sm_share", counters.sm_share);
  json.field("tensor_share", counters.tensor_share);
  json.field("occupancy", counters.occupancy);
  json.field("memory_share", counters.memory_share);
  json.field("waves", counters.waves);
  json.end_object();
}

void write_memory(JsonWriter& json, const Profile& profile) {
  const MemoryFacts& facts = profile.run.memory;
  json.key("memory").begin_object();
  json.field("engine_bytes", facts.engine_bytes);
  json.field("weights_bytes", profile.memory.weights_bytes);
  json.field_or_null("weights_basis",
                     basis_if(profile.memory.weights_bytes, profile.memory.weights_from_layers));
  json.field("activation_bytes", facts.activation_bytes);
  json.field("scratch_bytes", facts.scratch_bytes);
  json.field("context_bytes", facts.context_bytes);
  json.field("process_peak_bytes", facts.process_peak_bytes);
  json.field_or_null("process_peak_basis", basis_if(facts.process_peak_bytes, facts.peak_by_difference));
  write_live_memory(json, profile.memory.live);
  json.end_object();
}

void write_energy(JsonWriter& json, const std::optional<Energy>& energy) {
  if (!json.begin_object_if("energy", energy.has_value()) || !energy) return;
  json.field("source", energy->source);
  json.field("joules", energy->joules());
  json.field("watts", energy->watts);
  json.field("idle_watts", energy->idle_watts);
  json.field("sampled_watts", energy->sampled_watts);
  json.field("seconds", energy->seconds);
  json.field("inferences", energy->inferences);
  json.end_object();
}

}  // namespace layerscope
