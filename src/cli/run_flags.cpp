#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/overloaded.hpp"
#include "base/strings.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

BuildSettings build_settings(const Arguments& arguments) {
  BuildSettings settings;
  for_each_option(settings, [&](BuildOption option, auto& setting) {
    const std::string_view flag = option.flag;
    Overloaded{
        [&](std::optional<BuildPrecision>& own) { own = value_named<BuildPrecision>(arguments.text(flag)); },
        [&](std::optional<int>& own) { own = arguments.integer(flag, 0); },
        [&](std::vector<std::string>& own) { own = arguments.texts(flag); },
        [&](std::string& own) { own = arguments.text(flag); },
        [&](bool& own) { own = arguments.has(flag); }}(setting);
  });
  return settings;
}

// Reads numbers as people type them, or paste them from Python or a DeepStream config.
std::vector<double> listed_numbers(const Arguments& arguments, std::string_view flag) {
  std::string text = arguments.text(flag);
  std::ranges::replace_if(
      text, [](char one) { return std::string_view("[](),;").find(one) != std::string_view::npos; }, ' ');
  std::vector<double> numbers;
  for (const std::string_view word : split_words(text)) {
    const std::optional<double> number = parse_number(word);
    if (!number)
      throw Error(formatted("{}: {} is no number. Write them as 0.5,0.5,0.5.", flag, quoted_name(word)));
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

Flag host_flag() {
  return {"--on", Flag::Takes::kOne, "HOST", "Do it on this machine, over ssh, and bring the folder back"};
}

std::vector<Flag> with_run_flags(std::vector<Flag> flags) {
  using enum Flag::Takes;
  extend(
      flags,
      std::vector<Flag>{
          {"--plugins", kOneEachTime, "LIB", "A plugin library to load first"},
          {"--shapes", kOneEachTime, "NAME:1x3x224x224", "The shape of a dynamic input"},
          {"--min-shapes", kOneEachTime, "NAME:1x3x224x224",
           "The least shape to build for (default: that one)"},
          {"--max-shapes", kOneEachTime, "NAME:8x3x224x224", "The largest"},
          {"--batch", kOne, "N", "The size of every free first dimension, or the implicit batch"},
          {"--inputs", kOneEachTime, "PATH",
           "Real inputs: a folder, .npy, .npz or Polygraphy's JSON; NAME:PATH is for one input"},
          {"--preprocess", kOne, "NAME",
           "For a folder: imagenet, yolo, unit, raw, or FILE.py:FUNCTION, which runs as you"},
          {"--resize", kOne, "HOW", "Fit images otherwise than the preset", {"stretch", "crop", "letterbox"}},
          {"--mean", kOne, "R,G,B", "Take this from each channel"},
          {"--std", kOne, "R,G,B", "Then divide by this"},
          {"--bgr", kNothing, "", "Put blue first, as OpenCV does"},
      });
  const BuildSettings settings;
  for_each_option(settings, [&]<typename Value>(BuildOption option, const Value& /*value*/) {
    constexpr bool kIsList = std::is_same_v<Value, std::vector<std::string>>;
    Flag& flag = flags.emplace_back(Flag{std::string(option.flag),
                                         option.value_name.empty() ? kNothing
                                         : kIsList                 ? kOneEachTime
                                                                   : kOne,
                                         std::string(option.value_name), std::string(option.help)});
    if (std::is_same_v<Value, std::optional<BuildPrecision>>) flag.choices = names_of<BuildPrecision>();
  });
  extend(flags,
         std::vector<Flag>{
             {"--dla-core", kOne, "N", "Use this DLA core, and the GPU for what it cannot do"},
             {"--device", kOne, "N", "Which GPU (default: 0)"},
             {"--cuda-graph", kNothing, "", "Launch each inference as a CUDA graph"},
             {"--iterations", kOne, "N", "Time exactly this many (default: 2 s of them, 10 to 1,000)"},
             {"--warm-up", kOne, "MS", "Run this long before timing (default: 200)"},
             {"--layer-timer",
              kOne,
              "NAME",
              "How to time layers (default: cupti if it works)",
              {"cupti", "iprofiler"}},
             {"--timing-cache", kOne, "FILE", "The builder's cache (default: in ~/.cache/layerscope)"},
             {"--python", kOne, "PATH", "The interpreter that has TensorRT, 3.6 or later"},
             {"--timeout", kOne, "SECONDS", "Silence that counts as a hang (default: 300; building, 3,600)"},
             host_flag(),
         });
  return flags;
}

RunRequest run_request(const Arguments& arguments) {
  return {.model = arguments.operands.at(0),
          .output = arguments.text("--output"),
          .plugins = arguments.texts("--plugins"),
          .input_files = arguments.texts("--inputs"),
          .preprocessing = {arguments.text("--preprocess"), arguments.text("--resize"),
                            listed_numbers(arguments, "--mean"), listed_numbers(arguments, "--std"),
                            arguments.has("--bgr")},
          .shapes = arguments.texts("--shapes"),
          .least_shapes = arguments.texts("--min-shapes"),
          .largest_shapes = arguments.texts("--max-shapes"),
          .batch = arguments.integer("--batch", 1),
          .dla_core = arguments.integer("--dla-core", 0),
          .device = arguments.integer("--device", 0),
          .iterations = arguments.integer("--iterations", 1),
          .warm_up_ms = arguments.integer("--warm-up", 0),
          .timeout_s = arguments.integer("--timeout", 1),
          .build = build_settings(arguments),
          .layer_timer = value_named<TimingMethod>(arguments.text("--layer-timer")),
          .timing_cache = arguments.text("--timing-cache"),
          .gie = arguments.text("--gie"),
          .python = arguments.text("--python"),
          .trtexec = arguments.text("--trtexec"),
          .cuda_graph = arguments.has("--cuda-graph"),
          .build_only = arguments.has("--build-only"),
          .rebuild = arguments.has("--rebuild"),
          .allow_host_code = arguments.has("--allow-host-code"),
          .self_test = arguments.has("--self-test"),
          .counters = arguments.has("--counters"),
          .energy = arguments.has("--energy"),
          .streams = arguments.counts("--streams"),
          .batches = arguments.counts("--batches"),
          .sweep = arguments.texts("--sweep"),
          .p99_ms = arguments.number("--p99", 0),
          .host = arguments.text("--on")};
}

int print_failure(const RunResult& result) {
  write_stderr("layerscope: " + failure_text(result, TerminalStyle::of_descriptor(STDERR_FILENO)));
  const RunOutcome::Kind kind = result.outcome.kind;
  return kind == RunOutcome::Kind::kFailed || kind == RunOutcome::Kind::kOwnFault ? kExitFound
                                                                                  : kExitBadInput;
}

}  // namespace layerscope
