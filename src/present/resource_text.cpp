#include <algorithm>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "present/text_sections.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kModulesAtPeak = 3, kCountedRows = 8;

Cell bytes_cell(std::optional<double> bytes) { return {bytes ? format_bytes(*bytes) : ""}; }
Cell share_cell(std::optional<double> share) { return {share ? formatted("{:.0f}%", *share * 100) : ""}; }

}  // namespace

std::string describe_memory(const Profile& profile) {
  const MemoryFacts& facts = profile.run.memory;
  std::vector<std::string> parts;
  const auto add = [&](std::optional<double> bytes, std::string_view what, bool is_derived = false) {
    if (bytes)
      parts.push_back(formatted("{} {}{}", format_bytes(*bytes), what, is_derived ? " (derived)" : ""));
  };
  add(profile.memory.weights_bytes, "of weights", profile.memory.weights_from_layers);
  add(facts.activation_bytes ? facts.activation_bytes : facts.context_bytes, "of activations and scratch");
  if (facts.scratch_bytes > 0.0)
    add(facts.scratch_bytes,
        facts.activation_bytes || facts.context_bytes ? "of that scratch" : "of scratch");
  add(facts.process_peak_bytes, "for the whole process", facts.peak_by_difference);
  return join(parts, ", ");
}

std::string describe_live_memory(const LiveMemory& live) {
  std::vector<std::string> parts;
  for (const ModuleBytes& module : live.modules) {
    if (parts.size() < kModulesAtPeak)
      parts.push_back(formatted("{} {}", module.name, format_bytes(module.bytes)));
  }
  return formatted("{}{} of tensors alive at the peak (estimated): {}{}",
                   live.unknown_layers > 0 ? "at least " : "", format_bytes(live.peak_bytes()),
                   join(parts, ", "), parts.size() < live.modules.size() ? ", ..." : "");
}

std::string describe_energy(const Energy& energy) {
  return formatted("{:.3g} J an inference, at {:.1f} W{} (measured over {:.1f} s by {})", energy.joules(),
                   energy.watts,
                   energy.idle_watts ? formatted("; {:.1f} W when idle", *energy.idle_watts) : "",
                   energy.seconds, energy.source);
}

void print_live_tensors(Terminal& terminal, const Profile& profile, const LiveMemory& live) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(live.tensors.size());
  for (const LiveTensor& tensor : live.tensors)
    rows.push_back({bytes_cell(tensor.bytes), {tensor.module}, {tensor.name}});
  terminal.heading("Tensors alive at the peak (estimated)");
  terminal.paragraph(formatted("That is in {}.", quoted_name(label_of(profile.layers[live.peak_layer]))), 2,
                     {}, Ink::kDim);
  terminal.table({{"size"}, {"module", Column::Kind::kName}, {"tensor", Column::Kind::kName}}, rows);
}

bool has_counters(const Profile& profile) {
  return std::ranges::any_of(profile.layers, [](const Layer& layer) {
    return layer.counters ||
           std::ranges::any_of(layer.steps, [](const Layer& step) { return step.counters.has_value(); });
  });
}

void print_counters(Terminal& terminal, const Profile& profile, const TextView& view) {
  std::vector<const Layer*> counted;
  for (const Layer& layer : profile.layers) {
    const bool by_steps =
        std::ranges::any_of(layer.steps, [](const Layer& step) { return step.counters.has_value(); });
    const auto add = [&](const Layer& row) {
      if (row.counters) counted.push_back(&row);
    };
    by_steps ? for_each_step(layer, add) : add(layer);
  }
  if (counted.empty()) return;
  std::ranges::stable_sort(counted, [](const Layer* a, const Layer* b) { return a->mean_ms > b->mean_ms; });
  if (view.top != 0)
    counted.resize(std::min(counted.size(), static_cast<std::size_t>(view.top.value_or(kCountedRows))));
  std::vector<std::vector<Cell>> rows;
  for (const Layer* const layer : counted) {
    const Counters counters = layer->counters.value_or(Counters{});
    const Work work = layer->work.value_or(Work{});
    rows.push_back({{layer->mean_ms ? format_ms(*layer->mean_ms) : "?"},
                    {layer->title},
                    {std::string(work.verdict()), Ink::kBold},
                    share_cell(counters.sm_share),
                    share_cell(counters.tensor_share),
                    share_cell(counters.memory_share),
                    share_cell(counters.occupancy),
                    bytes_cell(work.bytes_measured ? work.bytes : std::nullopt),
                    bytes_cell(counters.l2_bytes)});
  }
  const auto spare = [](const char* title) { return Column{title, Column::Kind::kNumber, true}; };
  terminal.heading("Why the slowest layers are slow (measured by hardware counters; shares are of the peak)");
  terminal.table({{"ms"},
                  {"layer", Column::Kind::kName},
                  {"verdict", Column::Kind::kText},
                  {"SM"},
                  {"Tensor"},
                  {"memory"},
                  spare("occupancy"),
                  spare("DRAM"),
                  spare("L2")},
                 rows);
}

}  // namespace layerscope
