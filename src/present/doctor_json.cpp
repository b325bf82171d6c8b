#include "present/doctor_views.hpp"

#include <optional>

#include "base/json_writer.hpp"
#include "present/profile_views.hpp"

namespace layerscope {
namespace {

void write_engine_header(JsonWriter& json, const EngineHeader& engine) {
  json.field("path", engine.path);
  json.field("runtime", engine.runtime());
  json.field_or_null("version", engine.version);
  json.field("serialization", engine.format == 0 ? std::nullopt : std::optional(engine.format));
  json.field("prefix_bytes", engine.prefix_bytes);
  json.field_or_null("exporter", engine.exporter);
  json.field("bytes", engine.stored_bytes);
  const bool fits = engine.declared_bytes <= static_cast<std::uint64_t>(INT64_MAX);
  json.field("declared_bytes", fits ? engine.declared_bytes : std::nullopt);
}

void write_installations(JsonWriter& json, std::string_view key, const std::vector<Installation>& list) {
  json.objects(key, list, [&](const Installation& found) {
    json.field("name", found.name);
    json.field_or_null("version", found.version);
    json.field("path", found.path);
    if (key == "tensorrt") json.field("on_library_path", found.on_library_path);
  });
}

void write_readiness(JsonWriter& json, std::string_view command, const std::vector<std::string>& obstacles) {
  json.key(command).begin_object();
  json.field("ready", obstacles.empty());
  json.field("obstacles", obstacles);
  json.end_object();
}

void write_machine(JsonWriter& json, const Machine& machine) {
  json.begin_object();
  json.field_or_null("driver", machine.driver);
  json.field_or_null("driver_cuda", machine.driver_cuda);
  json.field_or_null("jetson_release", machine.jetson_release);
  json.objects("gpus", machine.gpus, [&](const GpuFacts& gpu) {
    json.field("name", gpu.name);
    json.field_or_null("compute_capability", gpu.compute_capability);
    json.field("memory_bytes", gpu.memory_bytes);
  });
  write_installations(json, "cuda", machine.cuda);
  write_installations(json, "cupti", machine.cupti);
  write_installations(json, "tensorrt", machine.tensorrt);
  json.field_or_null("trtexec", machine.trtexec);
  json.field_or_null("python", machine.python);
  json.field_or_null("bindings", machine.bindings);
  json.objects("frameworks", machine.frameworks, [&](const Framework& framework) {
    json.field("name", framework.name);
    json.field_or_null("version", framework.version);
    json.field_or_null("wants", framework.wants);
  });
  write_readiness(json, "run", machine.against_run);
  write_readiness(json, "record", machine.against_record);
  json.end_object();
}

}  // namespace

std::string checkup_json(const Checkup& checkup) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.field("schema", 1);
  write_inputs(json, checkup.inputs);
  json.field("warnings", checkup.warnings);
  write_findings(json, checkup.findings);
  json.objects("engine_files", checkup.engines,
               [&](const EngineHeader& engine) { write_engine_header(json, engine); });
  json.key("machine");
  if (checkup.machine) {
    write_machine(json, *checkup.machine);
  } else {
    json.null();
  }
  json.end_object();
  return json.take() + '\n';
}

}  // namespace layerscope
