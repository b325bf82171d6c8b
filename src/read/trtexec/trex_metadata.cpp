// The files in which TREx saves what it read from trtexec's log.
#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "read/format.hpp"
#include "read/json.hpp"
#include "read/trtexec/run_facts.hpp"

namespace layerscope {
namespace {

std::string value_as_text(const Json& value) {
  const auto number = value.number();
  return value.is_string() || !number ? value.text() : formatted("{}", *number);
}

// An unlabelled array: min, max, mean, median, then the 99th percentile or the 90th, 95th and 99th.
void read_trex_statistics(const std::vector<Json>& values, Spread& spread) {
  std::vector members{&Spread::min, &Spread::max, &Spread::mean, &Spread::median};
  if (values.size() == 5) members.push_back(&Spread::p99);
  if (values.size() == 7) members.insert(members.end(), {&Spread::p90, &Spread::p95, &Spread::p99});
  for (std::size_t i = 0; i < std::min(values.size(), members.size()); ++i) {
    if (const auto time = values[i].number(); time >= 0.0) spread.*members[i] = time;
  }
}

// The oldest form: the driver's attributes of each device, with clocks in kHz.
void read_trex_devices(const std::vector<Json>& devices, Evidence& evidence) {
  const Json device = devices.front();
  GpuFacts& gpu = evidence.run.gpu;
  const auto differs = [&](const Json& other) { return other["Name"].view() != device["Name"].view(); };
  if (std::ranges::any_of(devices, differs)) {
    evidence.warnings.emplace_back("it lists different GPUs and not which one ran, so it was not used");
    return;
  }
  gpu.name = device["Name"].text();
  if (const auto version = device["ComputeCapability"].elements(); version.size() == 2) {
    gpu.compute_capability = value_as_text(version[0]) + "." + value_as_text(version[1]);
  }
  gpu.multiprocessors = device["MULTIPROCESSOR_COUNT"].number();
  gpu.memory_bus_bits = device["GLOBAL_MEMORY_BUS_WIDTH"].number();
  gpu.memory_bytes = device["TotalMemory"].number();
  if (const auto khz = device["CLOCK_RATE"].number()) gpu.clock_ghz = *khz / 1e6;
  if (const auto khz = device["MEMORY_CLOCK_RATE"].number()) gpu.memory_clock_ghz = *khz / 1e6;
}

bool is_trex_metadata(const Input& input) {
  static constexpr std::array kKeys{"performance_summary", "device_information", "inference_options",
                                    "build_options", "MULTIPROCESSOR_COUNT"};
  const std::string_view head = json_head(input);
  return std::ranges::any_of(kKeys, [&](const char* key) { return has_json_key(head, key); });
}

void read_trex_metadata(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = document.root();
  if (const auto devices = root.elements(); !devices.empty()) read_trex_devices(devices, evidence);
  for (const auto& [label, values] : root["performance_summary"].members()) {
    if (Spread* const spread = summary_statistics(label, evidence.latency))
      read_trex_statistics(values.elements(), *spread);
  }
  evidence.latency.throughput_qps = root["performance_summary"]["Throughput"].number();
  for (const auto& [key, value] : root["device_information"].members())
    note_device_fact(key, value_as_text(value), evidence.run.gpu);
  for (const char* const block : {"model_options", "build_options", "inference_options"}) {
    for (const auto& [key, value] : root[block].members())
      note_option(key, value_as_text(value), evidence.run);
  }
  evidence.latency.includes_profiler =
      evidence.latency.gpu.typical() && root["inference_options"]["Separate profiling"].view() == "Disabled";
}

}  // namespace

const Format kTrexMetadata{"trex-metadata", is_trex_metadata, read_trex_metadata};

}  // namespace layerscope
