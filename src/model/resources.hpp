// What an engine costs besides time: memory and energy. docs/counters.md explains the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace layerscope {

// Memory sizes as TensorRT or the driver reported them.
struct MemoryFacts {
  std::optional<double> engine_bytes, weights_bytes, activation_bytes, scratch_bytes;
  std::optional<double> context_bytes;  // activations and scratch together
  std::optional<double> process_peak_bytes;
  bool peak_by_difference = false;  // of the whole GPU's use, where the driver does not list the process
};

struct LiveTensor {
  std::string name, module;
  double bytes = 0;
  int layer = 0;  // the first to write it
};

struct ModuleBytes {
  std::string name;
  double bytes = 0;
};

// The tensors between layers, each from its first write to its last read.
struct LiveMemory {
  std::vector<double> bytes;  // while each layer runs
  int peak_layer = 0;
  std::vector<LiveTensor> tensors;  // at the peak, the largest first
  std::vector<ModuleBytes> modules;
  std::int64_t unknown_layers = 0;  // with a tensor of unknown size, or tensors inside

  [[nodiscard]] double peak_bytes() const { return bytes[static_cast<std::size_t>(peak_layer)]; }
};

struct MemoryBreakdown {
  std::optional<double> weights_bytes;
  bool weights_from_layers = false;  // added up from the layer information
  std::optional<LiveMemory> live;
};

struct Energy {
  std::string source;
  double watts = 0, seconds = 0;
  std::int64_t inferences = 0;
  std::optional<double> idle_watts, sampled_watts;

  [[nodiscard]] double joules() const { return watts * seconds / static_cast<double>(inferences); }
};

}  // namespace layerscope
