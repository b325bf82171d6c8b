// The lines at the top: what ran, its latency and its layer sum.
#include "present/text_sections.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

std::string describe_run(const Profile& profile) {
  std::vector<std::string> facts;
  if (profile.engines.size() == 1 && !profile.trace && !profile.engines.front().name.empty())
    facts.push_back(profile.engines.front().name);
  if (!profile.run.gpu.name.empty()) facts.push_back(profile.run.gpu.name);
  if (!profile.run.tensorrt.empty()) facts.push_back("TensorRT " + profile.run.tensorrt);
  if (!profile.run.precision.empty()) facts.push_back(profile.run.precision);
  if (const auto load = profile.run.options.find("Load"); load != profile.run.options.end() && !profile.load)
    facts.push_back(load->second);
  return join(facts, ", ");
}

std::string describe_board(const BoardState& board) {
  std::vector<std::string> facts;
  if (!board.power_mode.empty()) facts.push_back(board.power_mode);
  if (board.gpu_mhz) {
    facts.push_back(
        formatted("GPU at {:.0f}{} MHz{}", *board.gpu_mhz,
                  board.gpu_limit_mhz > board.gpu_mhz ? formatted(" of {:.0f}", *board.gpu_limit_mhz) : "",
                  !board.clocks_locked   ? ""
                  : *board.clocks_locked ? " (locked)"
                                         : " (not locked)"));
  }
  if (board.memory_mhz) facts.push_back(formatted("memory at {:.0f}", *board.memory_mhz));
  if (board.cores && board.cpu_mhz)
    facts.push_back(formatted("{} at {:.0f}", counted(std::llround(*board.cores), "core"), *board.cpu_mhz));
  if (board.celsius) facts.push_back(formatted("up to {:.0f} C", *board.celsius));
  return join(facts, ", ");
}

const Untraced* untraced_of(const Latency& latency) {
  return latency.untraced && latency.untraced->latency.mean ? &*latency.untraced : nullptr;
}

const Spread& main_spread(const Latency& latency) {
  return latency.gpu.central() ? latency.gpu : latency.host;
}

std::string describe_untraced(const Untraced& untraced) {
  return formatted("{} ms from enqueue to result, with no tracing",
                   format_ms(untraced.latency.mean.value_or(0)));
}

std::string describe_latency(const Profile& profile) {
  const Latency& latency = profile.latency;
  const Spread& main = main_spread(latency);
  const double ms = main.central().value_or(0);
  std::string text = formatted("{} ms {}", format_ms(ms),
                               &main != &latency.gpu ? "on the host"
                               : latency.server_ms   ? "in the model"
                                                     : "on the GPU");
  // In a frame, what lies around the engine is in the stages.
  if (&main == &latency.gpu && !profile.frame && latency.host.central().value_or(0) > ms * 1.001)
    text += formatted(", {} ms end to end", format_ms(latency.host.central().value_or(0)));
  return text;
}

void print_missing_latency(Terminal& terminal, const Profile& profile) {
  if (profile.total_ms && !profile.trace)
    terminal.paragraph("not in the input (trtexec prints it in its performance summary)", 0,
                       headline_label("Latency"), Ink::kDim);
}

void print_model_line(Terminal& terminal, const Profile& profile) {
  std::vector<std::string> facts{counted(std::ssize(profile.layers), "working node")};
  for (const auto& [member, unit] :
       {std::pair(&NodeJoin::operations, "FLOPs"), std::pair(&NodeJoin::own_weights, "weights")}) {
    double sum = 0;
    bool known = true;
    for (const NodeJoin& node : profile.model_join->nodes) {
      sum += (node.*member).value_or(0);
      known = known && (node.*member || node.reason == NodeReason::kBody);
    }
    if (known || sum > 0)
      facts.push_back(formatted("{}{} {}", known ? "" : "at least ", format_amount(sum), unit));
  }
  terminal.paragraph(formatted("{}: {}", profile.model->path, join(facts, ", ")), 0, headline_label("Model"),
                     Ink::kBold);
}

}  // namespace

Cell headline_label(std::string_view label) { return {formatted("{:<11}", label), Ink::kDim}; }

void print_run_line(Terminal& terminal, const Profile& profile) {
  terminal.paragraph(describe_run(profile), 0, headline_label("Run"));
  if (profile.run.board) terminal.paragraph(describe_board(*profile.run.board), 0, headline_label("Jetson"));
  terminal.paragraph(join(profile.run.gpu.throttling, ", "), 0, headline_label("Throttled"), Ink::kYellow);
}

void print_latency_line(Terminal& terminal, const Profile& profile) {
  const Latency& latency = profile.latency;
  if (!main_spread(latency).central()) return print_missing_latency(terminal, profile);
  const Untraced* const untraced = untraced_of(latency);
  const std::optional<double> p99 = untraced != nullptr ? untraced->latency.p99 : main_spread(latency).p99;
  const std::string text = untraced != nullptr ? describe_untraced(*untraced) : describe_latency(profile);
  const bool is_profiled = untraced == nullptr && latency.includes_profiler;
  terminal.paragraph(formatted("{} (measured{}{})", text, is_profiled ? " with the profiler on" : "",
                               p99 && !is_profiled ? "; p99 " + format_ms(*p99) : ""),
                     0, headline_label("Latency"), Ink::kBold);
}

void print_latency_in_full(Terminal& terminal, const Profile& profile) {
  const Latency& latency = profile.latency;
  const Spread& main = main_spread(latency);
  if (!main.central()) return print_missing_latency(terminal, profile);
  const Untraced* const untraced = untraced_of(latency);
  if (untraced != nullptr) {
    terminal.paragraph(describe_untraced(*untraced), 0, headline_label("Latency"), Ink::kBold);
    terminal.paragraph(
        formatted("measured on {}, median {}, 99th percentile {}; {} ms when traced",
                  counted(untraced->inferences, "inference"), format_ms(untraced->latency.median.value_or(0)),
                  format_ms(untraced->latency.p99.value_or(0)),
                  format_ms(untraced->traced_latency_ms.value_or(0))),
        0, headline_label(""), Ink::kDim);
  }
  terminal.paragraph(describe_latency(profile), 0, headline_label(untraced != nullptr ? "Traced" : "Latency"),
                     untraced != nullptr ? Ink::kPlain : Ink::kBold);
  std::vector<std::string> more{latency.includes_profiler ? "measured with the profiler on" : "measured"};
  if (main.median) more.push_back(formatted("median {}", format_ms(*main.median)));
  if (main.p99) more.push_back(formatted("99th percentile {}", format_ms(*main.p99)));
  if (latency.queue_ms) more.push_back(formatted("{} in the server's queue", format_ms(*latency.queue_ms)));
  if (latency.throughput_qps) more.push_back(formatted("{:.1f} inferences/s", *latency.throughput_qps));
  terminal.paragraph(join(more, ", "), 0, headline_label(""), Ink::kDim);
}

void print_sum_line(Terminal& terminal, const Profile& profile) {
  if (profile.model_only) print_model_line(terminal, profile);
  if (profile.layers.empty() || profile.model_only) {
    if (!profile.trace) {
      terminal.paragraph(
          profile.latency.gpu.central() || profile.latency.host.central() || profile.frame || profile.load
              ? "not in the input"
              : "not timed (`layerscope run` on the model does that)",
          0, headline_label("Layers"), Ink::kDim);
    }
    return;
  }
  const std::string layers = counted(static_cast<std::int64_t>(profile.layers.size()), "layer");
  if (!profile.total_ms) {
    terminal.paragraph(layers + ", with no times (add trtexec's --dumpProfile or --exportProfile output)", 0,
                       headline_label("Layers"));
    return;
  }
  std::string text = formatted("{} ms in {}", format_ms(*profile.total_ms), layers);
  std::int64_t steps = 0;
  for (const Layer& layer : profile.layers) steps += std::ssize(layer.steps);
  if (steps > 0) text += " with " + counted(steps, "compiled kernel");
  if (profile.iterations) text += ", over " + counted(*profile.iterations, "iteration");
  if (profile.run.method == TimingMethod::kCupti) text += ", by CUPTI";
  if (profile.run.method == TimingMethod::kIProfiler) text += ", by IProfiler";
  if (profile.run.method == TimingMethod::kNcu) text += ", by Nsight Compute";
  if (profile.partial) text += " (part of the engine only)";
  terminal.paragraph(text, 0, headline_label("Layer sum"),
                     profile.latency.gpu.central() ? Ink::kPlain : Ink::kBold);
}

}  // namespace layerscope
