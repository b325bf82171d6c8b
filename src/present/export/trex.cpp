#include "present/export/trex.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kUnknownFormat = "Unknown format";  // TensorRT's own words for it

std::string_view tensorrt_type_name(std::string_view dtype) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({{"fp64", "Double"},
                                                                                        {"fp32", "Float"},
                                                                                        {"fp16", "Half"},
                                                                                        {"bf16", "BFloat16"},
                                                                                        {"fp8", "FP8"},
                                                                                        {"fp4", "FP4"},
                                                                                        {"int64", "Int64"},
                                                                                        {"int32", "Int32"},
                                                                                        {"int8", "Int8"},
                                                                                        {"uint8", "UInt8"},
                                                                                        {"int4", "Int4"},
                                                                                        {"bool", "Bool"}});
  for (const auto& [ours, theirs] : kNames) {
    if (ours == dtype) return theirs;
  }
  return kUnknownFormat;
}

// TREx knows the sentences of TensorRT 8 and 10 ("Row major linear FP32") and the bare types.
std::string_view trex_format(const Tensor& tensor) {
  const bool is_sentence = contains(tensor.format, " major ");
  const bool names_type = contains(tensor.format, "FP") || contains_nocase(tensor.format, "int") ||
                          contains(tensor.format, "Float") || contains(tensor.format, "BOOL");
  return is_sentence && names_type ? tensor.format : tensorrt_type_name(tensor.dtype);
}

// TREx drops some kinds of layer from the graph and then joins times by name, after making the graph's
// names unique and printable. The profile's names must then be those too.
std::vector<std::string> trex_names(const std::vector<Layer>& layers) {
  const bool joins_by_name = std::ranges::any_of(layers, [](const Layer& layer) {
    const std::string& type = layer.detail.layer_type;
    return type == "shape_call" || type == "signal" || type == "wait" || !layer.mean_ms;
  });
  std::vector<std::string> names;
  std::map<std::string, int> seen;
  for (const Layer& layer : layers) {
    std::string& name = names.emplace_back(layer.name);
    if (!joins_by_name) continue;
    name = replace_all(replace_all(name, "\x1E", "+"), "\x1F", "+");
    if (const int occurrence = ++seen[name]; occurrence > 1) name += "_" + std::to_string(occurrence);
  }
  return names;
}

class TrexLayerWriter {
 public:
  TrexLayerWriter(JsonWriter& json, const LayerMembers& original) : json_(json), original_(original) {}

  void write(const std::string& name, const LayerDetail& detail) {
    json_.begin_object();
    json_.field("Name", name);
    json_.field("LayerType", detail.layer_type.empty() ? "Unknown" : detail.layer_type);
    write_tensors("Inputs", detail.inputs, detail.from_model);
    write_tensors("Outputs", detail.outputs, detail.from_model);
    for (const auto& [key, value] : original_) {
      if (key != "Name" && key != "LayerType" && key != "Inputs" && key != "Outputs")
        json_.key(key).raw(value);
    }
    if (original_.empty() && !detail.from_model) write_parameters(detail);
    json_.end_object();
  }

 private:
  // The source model's types need not be the engine's, so they are not passed off as such.
  void write_tensors(std::string_view key, const std::vector<Tensor>& tensors, bool from_model) {
    json_.objects(key, tensors, [&](const Tensor& tensor) {
      json_.field("Name", tensor.name);
      json_.field("Dimensions", tensor.shape.value_or(Shape{}));
      json_.field("Format/Datatype", from_model ? kUnknownFormat : trex_format(tensor));
    });
  }

  void write_parameters(const LayerDetail& detail) {
    const auto write_known = [&](std::string_view key, const auto& value) {
      if (!value.empty()) json_.field(key, value);
    };
    write_known("ParameterType", detail.parameter_type);
    write_known("Origin", detail.origin);
    write_known(detail.parameter_type == "Pooling" ? "WindowSize" : "Kernel", detail.kernel);
    write_known("Stride", detail.stride);
    write_known("Dilation", detail.dilation);
    if (detail.out_maps) json_.field("OutMaps", detail.out_maps);
    if (detail.groups) json_.field("Groups", detail.groups);
    write_weights("Weights", detail.weights);
    write_weights("Bias", detail.bias);
    write_known("Activation", detail.activation);
    write_known("TacticName", detail.tactic);
    write_known("TacticValue", detail.tactic_value);
    if (detail.stream) json_.field("StreamId", detail.stream);
    write_known("Metadata", detail.metadata);
  }

  void write_weights(std::string_view key, const std::optional<Weights>& weights) {
    if (!weights) return;
    json_.key(key).begin_object();
    json_.field("Type", tensorrt_type_name(weights->dtype));
    json_.field("Count", weights->count);
    json_.end_object();
  }

  JsonWriter& json_;
  const LayerMembers& original_;
};

std::string trex_graph(const Profile& profile, const std::vector<std::string>& names,
                       const std::vector<LayerMembers>& originals) {
  const LayerMembers none;
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.key("Layers").begin_array();
  for (std::size_t id = 0; id < names.size(); ++id) {
    TrexLayerWriter(json, originals.empty() ? none : originals[id])
        .write(names[id], profile.layers[id].detail);
  }
  json.end_array();
  // TREx refuses an empty list, and itself uses one empty name where it has no bindings.
  json.field("Bindings", profile.bindings.empty() ? std::vector<std::string>(1) : profile.bindings);
  json.end_object();
  return json.take() + "\n";
}

// TREx takes a record for a layer's only if it has four or five members.
std::string trex_profile(const Profile& profile, const std::vector<std::string>& names) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_array();
  if (profile.iterations) {
    json.begin_object();
    json.field("count", profile.iterations);
    json.end_object();
  }
  for (std::size_t id = 0; id < names.size(); ++id) {
    const Layer& layer = profile.layers[id];
    if (!layer.mean_ms) continue;
    const std::optional<std::int64_t> runs =
        profile.engines[static_cast<std::size_t>(layer.engine)].iterations;
    json.begin_object();
    json.field("name", names[id]);
    json.field("timeMs", runs ? std::optional(*layer.mean_ms * static_cast<double>(*runs)) : std::nullopt);
    json.field("averageMs", layer.mean_ms);
    // The spread is of the time as reported, before any correction.
    if (layer.spread.median && layer.mean_ms == layer.reported_ms)
      json.field("medianMs", layer.spread.median);
    json.field("percentage", 100 * profile.share_of(*layer.mean_ms));
    json.end_object();
  }
  json.end_array();
  return json.take() + "\n";
}

void write_trex_device(JsonWriter& json, const GpuFacts& gpu) {
  json.key("device_information").begin_object();
  if (!gpu.name.empty()) json.field("Selected Device", gpu.name);
  const auto numbers = {std::pair("Compute Capability", parse_number(gpu.compute_capability)),
                        std::pair("SMs", gpu.multiprocessors), std::pair("Compute Clock Rate", gpu.clock_ghz),
                        std::pair("Memory Bus Width", gpu.memory_bus_bits),
                        std::pair("Memory Clock Rate", gpu.memory_clock_ghz)};
  for (const auto& [key, number] : numbers) {
    if (number) json.field(key, number);
  }
  json.end_object();
}

std::string trex_profile_metadata(const Profile& profile) {
  const Latency& latency = profile.latency;
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.key("performance_summary").begin_object();
  if (latency.throughput_qps) json.field("Throughput", latency.throughput_qps);
  for (const auto& [key, spread] :
       {std::pair("Latency", &latency.host), std::pair("Enqueue Time", &latency.enqueue),
        std::pair("H2D Latency", &latency.h2d), std::pair("GPU Compute Time", &latency.gpu),
        std::pair("D2H Latency", &latency.d2h)}) {
    if (spread->typical())
      json.field(key, std::vector{spread->min, spread->max, spread->mean, spread->median, spread->p99});
  }
  json.end_object();
  json.key("inference_options").begin_object();
  for (const auto& [option, value] : profile.run.options) json.field(option, value);
  json.end_object();
  write_trex_device(json, profile.run.gpu);
  json.end_object();
  return json.take() + "\n";
}

std::string trex_build_metadata(const RunFacts& run, const std::vector<std::string>& fingerprints) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.key("model_options").begin_object();
  if (!run.model.empty()) json.field("Model", run.model);
  json.end_object();
  json.key("build_options").begin_object();
  if (!run.precision.empty()) json.field("Precision", run.precision);
  json.end_object();
  json.field("exported_with", fingerprints);
  json.end_object();
  return json.take() + "\n";
}

std::string trex_timing(const Latency& latency) {
  JsonWriter json;
  json.begin_array();
  for (std::size_t run = 0; run < latency.host_samples_ms.size(); ++run) {
    json.begin_object();
    if (run < latency.gpu_samples_ms.size()) json.field("computeMs", latency.gpu_samples_ms[run]);
    json.field("latencyMs", latency.host_samples_ms[run]);
    json.end_object();
  }
  json.end_array();
  return json.take() + "\n";
}

}  // namespace

std::vector<std::pair<std::string, std::string>> trex_files(const Profile& profile,
                                                            const std::vector<LayerMembers>& originals) {
  const std::vector<std::string> names = trex_names(profile.layers);
  std::vector<std::pair<std::string, std::string>> files{
      {"graph.json", trex_graph(profile, names, originals)},
      {"profile.metadata.json", trex_profile_metadata(profile)}};
  if (profile.total_ms) files.emplace_back("profile.json", trex_profile(profile, names));
  if (!profile.latency.host_samples_ms.empty())
    files.emplace_back("timing.json", trex_timing(profile.latency));
  std::vector<std::string> fingerprints;
  for (const auto& [name, content] : files) {
    if (is_among(kOptionalTrexFiles, name)) fingerprints.push_back(trex_fingerprint(content));
  }
  files.emplace_back("build.metadata.json", trex_build_metadata(profile.run, fingerprints));
  return files;
}

std::string trex_fingerprint(std::string_view content) {
  return formatted("{}:{:016x}", content.size(), std::hash<std::string_view>{}(content));
}

}  // namespace layerscope
