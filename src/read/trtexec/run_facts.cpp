#include "read/trtexec/run_facts.hpp"

#include <array>
#include <utility>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/trtexec/memory_lines.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

std::optional<double> leading_number(std::string_view text) {
  const auto number = parse_local_number(before(before(trim(text), " "), "%"));
  return number >= 0.0 && number < 1e15 ? number : std::nullopt;
}

Spread Latency::* summary_member(std::string_view label) {
  static constexpr auto kLabels = std::to_array<std::pair<std::string_view, Spread Latency::*>>({
      {"Latency", &Latency::host},
      {"Host Latency", &Latency::host},
      {"GPU Compute Time", &Latency::gpu},
      {"GPU Compute", &Latency::gpu},
      {"Enqueue Time", &Latency::enqueue},
      {"H2D Latency", &Latency::h2d},
      {"D2H Latency", &Latency::d2h},
  });
  for (const auto& [known, member] : kLabels) {
    if (equals_nocase(label, known)) return member;
  }
  return nullptr;
}

bool note_statistic(std::string_view name, std::string_view value, Spread& spread) {
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, std::optional<double> Spread::*>>({
      {"min", &Spread::min},
      {"max", &Spread::max},
      {"mean", &Spread::mean},
      {"median", &Spread::median},
      {"percentile(90%)", &Spread::p90},
      {"percentile(95%)", &Spread::p95},
      {"percentile(99%)", &Spread::p99},
  });
  if (name == "percentile" && contains(value, "at 99%")) name = "percentile(99%)";
  for (const auto& [known, member] : kNames) {
    if (!equals_nocase(trim(name), known)) continue;
    // With no unit after it, the number may have been cut.
    if (contains_nocase(value, " ms")) spread.*member = leading_number(value);
    return true;
  }
  return false;
}

bool option_starts(const RunFacts& run, const std::string& key, std::string_view value) {
  const auto found = run.options.find(key);
  return found != run.options.end() && found->second.starts_with(value);
}

bool summary_includes_profiler(const RunFacts& run, bool has_table) {
  const bool profiled = has_table || option_starts(run, "Profile", "Enabled") ||
                        contains(run.command, "--dumpProfile") || contains(run.command, "--exportProfile");
  if (run.options.contains("Separate profiling"))
    return profiled && option_starts(run, "Separate profiling", "Disabled");
  return profiled && !run.command.empty() && !contains(run.command, "--separateProfileRun") &&
         !tensorrt::Release::parse(run.tensorrt).has(tensorrt::Feature::kCudaGraphByDefault);
}

// Finds a command that people paste above its output, with a prompt or without.
std::string_view typed_command(std::string_view message) {
  if (!contains(message, "trtexec")) return {};
  if (const std::string_view shell = after(message, "$ "); contains(before(shell, " "), "trtexec"))
    return shell;
  for (const std::string_view prompt : {"# ", "> "}) {
    if (contains(before(message, "trtexec"), prompt)) message = after(message, prompt);
  }
  consume(message, "sudo ");
  const std::string_view program = before(message, " --");
  const bool is_one_word = program.size() < message.size() && !contains(program, " ");
  return is_one_word && (program.ends_with("trtexec") || program.ends_with("trtexec.exe")) ? message : "";
}

// "Created input binding for x with dimensions 1x3", and from 8.6.1 "Input binding for x with ... is
// created."
bool take_binding(std::string_view message, std::map<std::string, std::string>& shapes) {
  constexpr std::size_t kMostInputs = 1000;
  if (!consume(message, "Created input binding for ") && !consume(message, "Input binding for "))
    return false;
  const std::string_view shape = before(after(message, " with dimensions "), " ");
  if (!shape.empty() && shapes.size() < kMostInputs)
    shapes[std::string(before(message, " with dimensions "))] = shape;
  return true;
}

// An input runs at its --shapes, and failing that at its --optShapes.
void add_shapes_of_command(RunFacts& run) {
  for (const std::string_view flag : {"--shapes=", "--optShapes="}) {
    for (const std::string_view entry : split(before(after(run.command, flag), " "), ",")) {
      const std::string plain = replace_all(replace_all(entry, "'", ""), "\"", "");
      if (const std::size_t colon = plain.rfind(':'); colon != std::string::npos)
        run.input_shapes.try_emplace(plain.substr(0, colon), plain.substr(colon + 1));
    }
  }
}

}  // namespace

Spread* summary_statistics(std::string_view label, Latency& latency) {
  const auto member = summary_member(label);
  return member == nullptr ? nullptr : &(latency.*member);
}

void note_option(std::string_view key, std::string_view value, RunFacts& run) {
  constexpr std::size_t kMostOptions = 500;
  value = trim(value);
  if (value.empty() || run.options.size() >= kMostOptions) return;
  run.options[std::string(key)] = value;
  if (key == "Model" || key == "Load engine") run.model = value;
  if (key == "Precision") run.precision = value;
  if (key == "Precision" && value.starts_with("Strongly Typed")) run.strongly_typed = true;
  if (key == "Iterations") run.requested_iterations = parse_integer(before(value, " "));
  if (key == "DLACore") run.dla_core = parse_integer(before(value, "("));
}

void note_device_fact(std::string_view key, std::string_view value, GpuFacts& gpu) {
  consume(key, "Application ");
  const auto number = leading_number(value);
  if (key == "Selected Device") gpu.name = trim(value);
  if (!number) return;
  if (key == "Compute Capability") gpu.compute_capability = formatted("{:.1f}", *number);
  if (key == "SMs") gpu.multiprocessors = number;
  if (key == "Compute Clock Rate") gpu.clock_ghz = number;
  if (key == "Memory Clock Rate") gpu.memory_clock_ghz = number;
  if (key == "Memory Bus Width") gpu.memory_bus_bits = number;
  if (key == "Device Global Memory") gpu.memory_bytes = *number * 1024 * 1024;
}

bool RunFactsScanner::starts_another(const Line& line) const {
  if (line.message.starts_with("&&&& RUNNING")) return is_trtexec_;
  if (line.message == "=== Model Options ===") return !run_.options.empty();
  // Notes often quote that one line of each run.
  const bool is_summary =
      line.message == "=== Performance summary ===" || line.message.starts_with("GPU Compute Time: min = ");
  return is_summary && latency_.gpu.typical();
}

void RunFactsScanner::take_command(std::string_view command) {
  if (command.size() <= run_.command.size()) return;  // it is printed twice, and a paste may cut one
  run_.command = command;
  std::string precisions;
  for (const std::string_view word : split_words(command)) {
    const std::string_view flag = before(word, "=");
    const std::string_view value = after(word, "=");
    if (flag == "--iterations" && !run_.requested_iterations)
      run_.requested_iterations = parse_integer(value);
    if (flag == "--useDLACore") run_.dla_core = parse_integer(value);
    if ((flag == "--onnx" || flag == "--loadEngine" || flag == "--deploy" || flag == "--uff") &&
        run_.model.empty())
      run_.model = value;
    if (flag == "--best") precisions += "+FP16+INT8";
    if (flag == "--fp16" || flag == "--int8" || flag == "--bf16" || flag == "--fp8")
      precisions += "+" + to_upper(flag.substr(2));
  }
  if (!precisions.empty() && run_.precision.empty()) run_.precision = "FP32" + precisions;
}

bool RunFactsScanner::take_summary(std::string_view message) {
  if (const auto heading = summary_member(message)) {
    block_ = heading;
    return true;
  }
  const std::string_view label = before(message, ":");
  const std::string_view value = trim(after(message, ":"));
  if (Spread* const spread = summary_statistics(label, latency_);
      spread != nullptr && starts_with_nocase(value, "min = ")) {
    for (const std::string_view item : split(value, ", "))
      note_statistic(before(item, "="), after(item, "="), *spread);
  } else if (equals_nocase(label, "Throughput") && contains(value, "qps")) {
    latency_.throughput_qps = leading_number(value);
  } else if (message.starts_with("Timing trace has ")) {
    latency_.inferences = parse_integer(before(after(message, " has "), " "));
  } else if (message.starts_with("Average over ")) {  // TensorRT 5 and 6
    if (const auto gpu_ms = leading_number(after(message, " runs is "))) batch_gpu_ms_.push_back(*gpu_ms);
    if (const auto host_ms = leading_number(after(message, "host walltime is ")))
      batch_host_ms_.push_back(*host_ms);
  } else {
    return block_ != nullptr && note_statistic(label, value, latency_.*block_);
  }
  return true;
}

bool RunFactsScanner::take(const Line& line) {
  const std::string_view message = line.message;
  note_memory(message, run_.memory);
  if (message.empty() || line.severity == 'V') return false;
  if (message.starts_with("&&&& ")) {
    if (run_.tensorrt.empty()) run_.tensorrt = tensorrt::version_in_banner(message);
    take_command(after(message, " # "));
    in_options_ = false;
    return is_trtexec_ = true;
  }
  if (const std::string_view typed = line.severity == 0 ? typed_command(message) : ""; !typed.empty()) {
    take_command(typed);
    return true;
  }
  if (take_binding(message, run_.input_shapes)) return true;
  if (contains(message, "--useCudaGraph flag has been ignored")) {
    run_.options["CUDA Graph"] = "Disabled";
    run_.capturable = false;
  }
  if (message.starts_with("=== ") && message.ends_with(" ===")) {
    in_options_ = message.ends_with(" Options ===");
    is_trtexec_ = is_trtexec_ || in_options_;
    return in_options_;
  }
  if (take_summary(message)) return is_trtexec_ = true;
  const std::string_view key = before(message, ":");
  const std::string_view value = after(message, ":");
  // 8.0 prints the banner's number here too.
  if (key == "TensorRT version")
    run_.tensorrt = all_digits(trim(value)) ? tensorrt::version_of_number(value) : trim(value);
  if (const auto percent = leading_number(after(message, "coefficient of variance = ")))
    latency_.gpu_variation = *percent / 100;
  if (contains(message, "auxiliary streams"))
    run_.auxiliary_streams = parse_integer(before(after(message, "engine uses "), " "));
  if (contains(message, "will not be accurate due to extra synchronizations"))
    latency_.includes_profiler = true;
  note_device_fact(key, value, run_.gpu);
  // Before 7.2 no block follows the options, so the library's first line ends them.
  if (contains(line.text, "[TRT]") || message.starts_with("---")) in_options_ = false;
  const bool is_option =
      (in_options_ && !value.empty()) || (line.severity == 'I' && (key == "Iterations" || key == "DLACore"));
  if (is_option) note_option(key, value, run_);
  return is_option;
}

void RunFactsScanner::finish(Evidence& evidence) {
  // Loading an engine, trtexec still prints the builder's defaults.
  if (run_.options.contains("Load engine") || contains(run_.command, "--loadEngine")) run_.precision.clear();
  add_shapes_of_command(run_);
  if (run_.dla_core < 0) run_.dla_core.reset();
  if (!latency_.gpu.typical()) latency_.gpu.mean = spread_of(batch_gpu_ms_).mean;
  if (!latency_.host.typical()) latency_.host.mean = spread_of(batch_host_ms_).mean;
  latency_.includes_profiler =
      latency_.gpu.typical() &&
      (latency_.includes_profiler || summary_includes_profiler(run_, evidence.times.has_value()));
  // TensorRT 5 and 6 multiply --iterations by --avgRuns, and have no --duration to explain.
  if (!batch_gpu_ms_.empty()) run_.requested_iterations.reset();
  evidence.run = std::move(run_);
  evidence.latency = std::move(latency_);
}

}  // namespace layerscope
