// The file that both Profilers and `run` save; docs/python-layer-times.md describes it.
#include <utility>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/saved/saved_file.hpp"

namespace layerscope {
namespace {

constexpr double kLongestSavedMs = 1e12;  // so that no sum overflows
constexpr std::string_view kSaveAgain = "Save the profile again";

// Null stands for a time that the profiler could not take.
std::vector<double> saved_samples(const Input& input, Json list, std::string_view place) {
  if (!list.is_array()) input.fail(place, "its times are not a list", kSaveAgain);
  std::vector<double> samples;
  for (const Json item : list.elements()) {
    if (!item.exists()) continue;
    const double ms = item.number().value_or(-1);
    if (ms < 0 || ms > kLongestSavedMs)
      input.fail(place, "a time is not a number of milliseconds", kSaveAgain);
    samples.push_back(ms);
  }
  return samples;
}

LayerTable saved_layers(const Input& input, Json root) {
  LayerTable table;
  const std::int64_t inferences = root["inferences"].integer().value_or(0);
  if (inferences <= 0) input.fail("inferences", "this is not a count above 0", kSaveAgain);
  table.iterations = inferences;
  const std::vector<Json> rows = root["layers"].elements();
  if (rows.empty()) input.fail("layers", "there are none", kSaveAgain);
  if (rows.size() > limits::kLayers) {
    input.fail("layers", formatted("more than {}", format_count(limits::kLayers)),
               "Profile a smaller engine");
  }
  for (const Json row : rows) {
    const std::string place = formatted("layer {}", table.layers.size() + 1);
    if (!row["name"].is_string()) input.fail(place, "it has no name", kSaveAgain);
    Layer& layer = table.layers.emplace_back();
    layer.name = row["name"].text();
    std::vector<double> samples = saved_samples(input, row["times_ms"], place);
    const std::size_t runs = row["times_ms"].elements().size();
    if (std::cmp_greater(runs, inferences))
      input.fail(place, "it has more times than inferences", kSaveAgain);
    if (samples.empty()) continue;
    layer.spread = spread_of(std::move(samples));
    // A layer under a condition costs nothing in the inferences that skip it.
    const double share_run = static_cast<double>(runs) / static_cast<double>(inferences);
    layer.mean_ms = layer.reported_ms = layer.spread.mean.value_or(0) * share_run;
    layer.ran_in = share_run;
  }
  return table;
}

Latency saved_latency(const Input& input, Json times) {
  const auto samples = [&](std::string_view key) {
    return times[key].exists() ? saved_samples(input, times[key], formatted("latency {}", key))
                               : std::vector<double>();
  };
  Latency latency;
  latency.gpu_samples_ms = samples("gpu_ms");
  const std::vector<double> h2d = samples("h2d_ms");
  const std::vector<double> d2h = samples("d2h_ms");
  if (h2d.size() == latency.gpu_samples_ms.size() && d2h.size() == h2d.size()) {
    for (std::size_t i = 0; i < h2d.size(); ++i) {
      latency.host_samples_ms.push_back(h2d[i] + latency.gpu_samples_ms[i] + d2h[i]);
    }
  }
  latency.gpu = spread_of(latency.gpu_samples_ms);
  latency.host = spread_of(latency.host_samples_ms);
  latency.h2d = spread_of(h2d);
  latency.d2h = spread_of(d2h);
  latency.enqueue = spread_of(samples("enqueue_ms"));
  if (latency.gpu.stddev && latency.gpu.mean > 0.0) {
    latency.gpu_variation = *latency.gpu.stddev / latency.gpu.mean.value_or(1);
  }
  return latency;
}

// Gives the precision in trtexec's words, which the rest of the program knows.
std::string builder_precision(std::string_view precision) {
  if (precision == "best") return "FP32+FP16+INT8";
  return precision.empty() || precision == "fp32" ? to_upper(precision) : "FP32+" + to_upper(precision);
}

RunFacts saved_facts(Json run) {
  const auto in_ghz = [](Json mhz) {
    return mhz.number() ? std::optional(mhz.number().value_or(0) / 1000) : std::nullopt;
  };
  RunFacts facts;
  facts.gpu.name = run["gpu"].text();
  facts.gpu.compute_capability = run["compute_capability"].text();
  facts.gpu.multiprocessors = run["sms"].number();
  facts.gpu.clock_ghz = in_ghz(run["clock_mhz"]);
  facts.gpu.memory_clock_ghz = in_ghz(run["memory_clock_mhz"]);
  facts.gpu.memory_bus_bits = run["memory_bus_bits"].number();
  facts.gpu.memory_bytes = run["memory_bytes"].number();
  facts.tensorrt = run["tensorrt"].text();
  facts.model = run["model"].text();
  // Only `run` names a model.
  facts.host = facts.model.empty()         ? Host::kProgram
               : run["deepstream"].truth() ? Host::kDeepStream
                                           : Host::kLayerscope;
  facts.precision = builder_precision(run["precision"].view());
  facts.strongly_typed = run["strongly_typed"].truth();
  // A weakly typed build is allowed the types of the model's Q/DQ nodes too.
  for (const Json& type : run["quantized_types"].elements()) {
    if (facts.strongly_typed || contains_nocase(facts.precision, type.view())) continue;
    facts.precision += formatted("{}+{}", facts.precision.empty() ? "FP32" : "", to_upper(type.view()));
  }
  facts.method = value_named<TimingMethod>(run["layer_timer"].view());
  facts.dla_core = run["dla_core"].integer();
  facts.auxiliary_streams = run["auxiliary_streams"].integer();
  facts.capturable = !run["cuda_graph_refused"].truth();
  if (run["cuda_graph"].exists())
    facts.options["CUDA Graph"] = run["cuda_graph"].truth() ? "Enabled" : "Disabled";
  if (const auto batch = run["implicit_batch"].integer()) facts.options["Batch"] = std::to_string(*batch);
  for (const auto& [name, shape] : run["shapes"].members()) {
    facts.input_shapes.emplace(name, shape.view());
    std::string& shapes = facts.options["Input inference shapes"];
    shapes += formatted("{}{}={}", shapes.empty() ? "" : ", ", name, shape.view());
  }
  return facts;
}

void add_saved_resources(Json root, RunFacts& run) {
  const Json memory = root["memory"], energy = root["energy"];
  run.memory = {.engine_bytes = saved_amount(memory["engine_bytes"]),
                .context_bytes = saved_amount(memory["context_bytes"]),
                .process_peak_bytes = saved_amount(memory["process_peak_bytes"]),
                .peak_by_difference = memory["peak_by_difference"].truth()};
  const std::optional<double> watts = saved_amount(energy["watts"]),
                              seconds = saved_amount(energy["seconds"]);
  if (const std::int64_t inferences = energy["inferences"].integer().value_or(0);
      watts && seconds && inferences > 0) {
    run.energy = {energy["source"].text(),
                  *watts,
                  *seconds,
                  inferences,
                  saved_amount(energy["idle_watts"]),
                  saved_amount(energy["sampled_watts"])};
  }
}

void add_saved_layer_information(const Input& input, std::string text, const Options& options,
                                 Evidence& evidence) {
  const Input inner = Input::from_bytes(input.name(), std::move(text));
  if (!kLayerInfo.recognise(inner)) return;
  Evidence described;
  kLayerInfo.read(inner, options, described);
  evidence.graph = std::move(described.graph);
  extend(evidence.warnings, described.warnings);
}

bool is_saved_profile(const Input& input) { return is_saved_as(input, "layerscope-profile"); }

void read_saved_profile(const Input& input, const Options& options, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = document.root();
  require_version(input, root, "profile");
  evidence.run = saved_facts(root["run"]);
  add_saved_resources(root, evidence.run);
  extend(evidence.warnings, root["warnings"].texts());
  if (root["latency"].exists()) evidence.latency = saved_latency(input, root["latency"]);
  if (root["layers"].exists()) evidence.times = saved_layers(input, root);
  if (root["layer_information"].is_string()) {
    add_saved_layer_information(input, root["layer_information"].text(), options, evidence);
  }
}

}  // namespace

const Format kSavedProfile{"layerscope-profile", is_saved_profile, read_saved_profile};

}  // namespace layerscope
