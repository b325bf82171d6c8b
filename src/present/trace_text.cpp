#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/text_sections.hpp"

namespace layerscope {
namespace {

using TraceRows = std::vector<std::vector<Cell>>;

constexpr std::size_t kPhasesShown = 12;
constexpr std::size_t kEnginesShown = 4;
constexpr std::size_t kKernelsShown = 10;

template <typename Item>
std::span<const Item> at_most(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

void say_how_many_more(Terminal& terminal, std::size_t count, std::size_t shown, std::string_view noun) {
  if (count <= shown) return;
  terminal.paragraph(
      formatted("{} more; --json has them all.", counted(static_cast<std::int64_t>(count - shown), noun)), 2,
      {}, Ink::kDim);
}

void print_phases(Terminal& terminal, const TraceSummary& trace) {
  terminal.heading("Phases");
  TraceRows rows;
  for (const Phase& phase : at_most(trace.phases, kPhasesShown)) {
    rows.push_back({{std::string(name_of(phase.kind)), phase.kind == trace.phase ? Ink::kBold : Ink::kPlain},
                    {format_ms(to_ms(phase.start))},
                    {format_ms(to_ms(phase.end - phase.start))},
                    {format_count(phase.inferences)},
                    {format_count(phase.kernels)},
                    {format_ms(to_ms(phase.kernel_time))}});
  }
  terminal.table({{"Phase", Column::Kind::kText},
                  {"From ms"},
                  {"Lasts ms"},
                  {"Inferences"},
                  {"Kernels"},
                  {"Kernel ms", Column::Kind::kNumber, true}},
                 rows);
  say_how_many_more(terminal, trace.phases.size(), kPhasesShown, "phase");
  std::vector<std::string> said;
  for (const Phase& phase : at_most(trace.phases, kPhasesShown)) {
    if (phase.kind == PhaseKind::kSetup || is_among(said, phase.evidence)) continue;
    said.push_back(phase.evidence);
    terminal.paragraph(phase.evidence, 2, {formatted("{}: ", name_of(phase.kind)), Ink::kDim}, Ink::kDim);
  }
  if (trace.untraced_inferences == 0) return;
  terminal.paragraph(formatted("Tracing rested during {}, which only repeated these. To trace them all, "
                               "record with --every-inference.",
                               counted(trace.untraced_inferences, "more inference")),
                     2, {}, Ink::kDim);
}

void print_shapes(Terminal& terminal, const TraceSummary& trace) {
  if (trace.shapes.empty()) return;
  TraceRows rows;
  for (const ShapeTiming& shape : trace.shapes) {
    rows.push_back(
        {{std::to_string(rows.size())},
         {std::to_string(shape.engine)},
         {format_count(shape.inferences)},
         {shape.blocks > 0 ? format_amount(shape.blocks) : ""},
         {shape.copied_bytes > 0 ? format_bytes(shape.copied_bytes) : ""},
         {format_ms(shape.total_ms)},
         {shape.gpu.median ? format_ms(*shape.gpu.median) : ""},
         {std::string(trim(formatted("{} {}", name_of(shape.step), shape.shown ? "shown below" : ""))),
          Ink::kBold}});
  }
  terminal.heading("Shapes (told apart by the sizes of launches or copies; measured)");
  terminal.table({{"Id"},
                  {"Engine"},
                  {"Inferences"},
                  {"Blocks"},
                  {"Copied"},
                  {"Layer sum ms"},
                  {"GPU ms"},
                  {"", Column::Kind::kText}},
                 rows);
}

void print_ledger(Terminal& terminal, const EngineTiming& timing) {
  const Ledger& ledger = *timing.ledger;
  const bool on_host = ledger.operators_ms > 0 && ledger.kernels_ms <= 0;
  const std::string_view gaps =
      timing.enqueue.mean ? "GPU idle with work queued" : "GPU idle inside the inference";
  const std::array<std::pair<std::string_view, double>, 8> parts{{
      {"Kernels", ledger.kernels_ms},
      {"Copies", ledger.copies_ms},
      {on_host ? "Operators" : "Operators on the CPU", ledger.operators_ms},
      {on_host ? "Other operators" : "Other work on the GPU", ledger.other_work_ms},
      {"GPU idle while the host launches", ledger.launch_ms},
      {on_host ? "Between operators" : gaps, ledger.gaps_ms},
      {"Synchronisation", ledger.sync_ms},
      {"Host between inferences", ledger.host_ms},
  }};
  TraceRows rows;
  for (const auto& [name, ms] : parts) {
    if (rounds_to_no_time(ms)) continue;
    const double share = ms / ledger.wall_ms;
    rows.push_back({{format_ms(ms)}, {format_percent(share)}, {"", Ink::kBlue, share}, {std::string(name)}});
  }
  rows.push_back({{format_ms(ledger.wall_ms), Ink::kBold}, {}, {}, {"Wall time", Ink::kBold}});
  terminal.table({{"ms"}, {"Share"}, {"", Column::Kind::kBar, true}, {"Spent on", Column::Kind::kText}},
                 rows);
}

void print_copies(Terminal& terminal, const EngineTiming& timing) {
  constexpr double kWorthTelling = 0.01;
  if (timing.ledger->copies_ms < kWorthTelling * timing.ledger->wall_ms) return;
  std::vector<std::string> parts;
  for (const auto& [cost, where] :
       {std::pair(timing.to_device, "to the GPU"), std::pair(timing.to_host, "to the host"),
        std::pair(timing.unattributed, "on the GPU, outside every layer")}) {
    if (cost.mean_ms > 0) parts.push_back(formatted("{} ms {}", format_ms(cost.mean_ms), where));
  }
  if (!parts.empty()) terminal.paragraph(join(parts, "; "), 2, {"Copies: ", Ink::kBold});
}

std::string cause_in_words(const Profile& profile, const SlowInference& slow) {
  const auto layer = [&] {
    return quoted_name(label_of(profile.layers[static_cast<std::size_t>(slow.layer)]));
  };
  switch (slow.cause) {
    case SlowCause::kLayer:
      return "in " + layer();
    case SlowCause::kGap:
      return "idle before " + layer();
    case SlowCause::kIdle:
      return "idle, in many small gaps";
    case SlowCause::kKernels:
      return "spread over many layers";
    case SlowCause::kCopies:
      return "in copies";
    case SlowCause::kOtherWork:
      return "waiting for other work";
    case SlowCause::kUnknown:
      break;
  }
  return {};
}

void print_slowest(Terminal& terminal, const Profile& profile, const EngineTiming& timing) {
  const Spread& latency = timing.latency;
  if (timing.inferences < 2 || !latency.median) return;
  const auto shown = [](std::optional<double> ms) { return format_ms(ms.value_or(0)); };
  terminal.paragraph(formatted("median {}, p90 {}, p99 {}, max {} ms", shown(latency.median),
                               shown(latency.p90), shown(latency.p99), shown(latency.max)),
                     2, {"From first launch to last work: ", Ink::kBold});
  if (const std::optional<Untraced>& untraced = timing.untraced) {
    std::string text = formatted("enqueue takes {} ms, and {} when traced", shown(untraced->enqueue.mean),
                                 shown(timing.enqueue.mean));
    if (untraced->latency.mean) {
      text +=
          formatted("; from enqueue to result, median {}, p99 {}, max {} ms", shown(untraced->latency.median),
                    shown(untraced->latency.p99), shown(untraced->latency.max));
    }
    terminal.paragraph(text, 2, {"With no tracing: ", Ink::kBold});
  }
  constexpr double kNoticeable = 0.05;
  for (const SlowInference& slow : timing.slowest) {
    if (slow.excess_ms < kNoticeable * *latency.median) continue;
    const Inference& inference = profile.trace->inferences[static_cast<std::size_t>(slow.inference)];
    std::string text = formatted("{} ms at {} ms, {} over the median", format_ms(slow.latency_ms),
                                 format_ms(to_ms(inference.start)), format_ms(slow.excess_ms));
    if (const std::string cause = cause_in_words(profile, slow); !cause.empty())
      text += formatted(": {} {}", format_ms(slow.cause_ms), cause);
    terminal.paragraph(text, 2, {"Slow: ", Ink::kBold});
  }
}

std::string describe_engines(const Profile& profile) {
  std::vector<std::string> parts;
  for (const EngineTiming& timing : profile.trace->timings) {
    if (timing.gpu.median)
      parts.push_back(formatted("{}: {} ms", timing.engine, format_ms(*timing.gpu.median)));
  }
  return parts.size() < 2 ? ""
                          : formatted("{}, with a median on the GPU of {}", parts.size(), join(parts, ", "));
}

std::string describe_phases(const TraceSummary& trace) {
  std::map<PhaseKind, Nanoseconds> lengths;
  for (const Phase& phase : trace.phases) lengths[phase.kind] += phase.end - phase.start;
  if (!lengths.contains(PhaseKind::kBuild) && trace.phase == PhaseKind::kSteady) return {};
  std::vector<std::string> parts;
  for (const auto& [kind, length] : lengths)
    parts.push_back(formatted("{} {} ms{}", name_of(kind), format_ms(to_ms(length)),
                              kind == trace.phase ? " (shown)" : ""));
  return join(parts, ", ");
}

}  // namespace

void print_kernel_totals(Terminal& terminal, const TraceSummary& trace, std::size_t most) {
  if (trace.kernels.empty()) return;
  double total = 0;
  for (const KernelTotal& kernel : trace.kernels) total += kernel.sum_ms;
  terminal.heading("Kernels over the whole trace");
  TraceRows rows;
  for (const KernelTotal& kernel : at_most(trace.kernels, most)) {
    rows.push_back({{format_ms(kernel.sum_ms)},
                    {format_percent(total > 0 ? kernel.sum_ms / total : 0)},
                    {format_count(kernel.calls)},
                    {kernel.name},
                    {kernel.info.description, Ink::kDim}});
  }
  terminal.table({{"Sum ms"},
                  {"Share"},
                  {"Calls"},
                  {"Kernel", Column::Kind::kName},
                  {"What it is", Column::Kind::kName}},
                 rows);
  say_how_many_more(terminal, trace.kernels.size(), most, "kernel");
}

void print_trace_headlines(Terminal& terminal, const Profile& profile) {
  terminal.line(describe_engines(profile), 0, headline_label("Engines"));
  terminal.line(describe_phases(*profile.trace), 0, headline_label("Phases"));
  terminal.paragraph(describe_overlap(*profile.trace), 0, headline_label("Streams"));
  // The stages show what lies outside TensorRT, unless a framework has put a part of the model there.
  const TensorRtUse& use = profile.trace->tensorrt;
  if (!profile.frame || use.verdict != TensorRtUse::Verdict::kYes || profile.run.host != Host::kProgram)
    print_tensorrt_headline(terminal, use);
}

void print_trace(Terminal& terminal, const Profile& profile) {
  const TraceSummary& trace = *profile.trace;
  if (trace.events) {
    print_phases(terminal, trace);
    print_shapes(terminal, trace);
    print_overlap(terminal, profile);
  } else if (!profile.total_ms) {
    print_kernel_totals(terminal, trace, kKernelsShown);
  }
  for (const EngineTiming& timing : at_most(trace.timings, kEnginesShown)) {
    if (!timing.ledger) continue;
    const std::string engine = profile.engines.size() > 1 ? formatted(" of engine {}", timing.engine) : "";
    terminal.heading(formatted("Wall time of one inference{}", engine));
    print_ledger(terminal, timing);
    print_copies(terminal, timing);
    print_slowest(terminal, profile, timing);
  }
  say_how_many_more(terminal, trace.timings.size(), kEnginesShown, "engine");
  print_tensorrt_use(terminal, trace.tensorrt);
}

}  // namespace layerscope
