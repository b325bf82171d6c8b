#include <array>

#include "base/strings.hpp"
#include "read/trtexec/memory_lines.hpp"

namespace layerscope {
namespace {

constexpr double kMib = 1024 * 1024;

struct MemoryLine {
  std::string_view start;
  std::optional<double> MemoryFacts::* member;
  double unit = 1;
};

constexpr auto kMemoryLines = std::to_array<MemoryLine>({
    {"Total Weights Memory: ", &MemoryFacts::weights_bytes},
    {"Total Activation Memory: ", &MemoryFacts::activation_bytes},
    {"Max Scratch Memory: ", &MemoryFacts::scratch_bytes},
    {"Total Scratch Memory: ", &MemoryFacts::scratch_bytes},
    {"Loaded engine size: ", &MemoryFacts::engine_bytes, kMib},
    {"Created execution context with device memory size: ", &MemoryFacts::context_bytes, kMib},
    {"[MemUsageChange] TensorRT-managed allocation in engine deserialization: ", &MemoryFacts::weights_bytes,
     kMib},
    {"[MemUsageChange] TensorRT-managed allocation in IExecutionContext creation: ",
     &MemoryFacts::context_bytes, kMib},
});

}  // namespace

void note_memory(std::string_view message, MemoryFacts& memory) {
  for (const auto& [start, member, unit] : kMemoryLines) {
    std::string_view value = message;
    if (!consume(value, start)) continue;
    if (value.starts_with("CPU ")) value = before(after(value, "GPU +"), ",");
    const std::optional<double> amount = parse_local_number(before(value, " "));
    // Whole mebibytes are cut off, so they yield to bytes, and 0 of them says nothing.
    const bool is_rounded = unit > 1;
    if (amount && *amount >= 0 && *amount < 1e15 && !(is_rounded && (memory.*member || *amount == 0)))
      memory.*member = *amount * unit;
  }
}

}  // namespace layerscope
