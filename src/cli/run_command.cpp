#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "cli/command.hpp"

namespace layerscope {
namespace {

RunRequest run_request(const Arguments& arguments) {
  if (arguments.operands.size() != 1)
    throw Error("run takes one engine, ONNX model or DeepStream config, as in `layerscope run model.onnx`.");
  return {.model = arguments.operands.front(),
          .output = arguments.text("--output"),
          .plugins = arguments.texts("--plugins"),
          .shapes = arguments.texts("--shapes"),
          .batch = arguments.integer("--batch", 1),
          .dla_core = arguments.integer("--dla-core", 0),
          .device = arguments.integer("--device", 0),
          .iterations = arguments.integer("--iterations", 1),
          .warm_up_ms = arguments.integer("--warm-up", 0),
          .timeout_s = arguments.integer("--timeout", 1),
          .precision = value_named<BuildPrecision>(arguments.text("--precision")),
          .layer_timer = value_named<TimingMethod>(arguments.text("--layer-timer")),
          .timing_cache = arguments.text("--timing-cache"),
          .gie = arguments.text("--gie"),
          .python = arguments.text("--python"),
          .trtexec = arguments.text("--trtexec"),
          .cuda_graph = arguments.has("--cuda-graph"),
          .build_only = arguments.has("--build-only"),
          .rebuild = arguments.has("--rebuild"),
          .allow_host_code = arguments.has("--allow-host-code"),
          .self_test = arguments.has("--self-test")};
}

int print_self_test(const RunResult& result) {
  int status = kExitDone;
  for (const SelfTestCheck& check : result.outcome.checks) {
    write_stdout(formatted("{:<8} {}\n", name_of(check.verdict), printable(check.text)));
    if (check.verdict == SelfTestCheck::Verdict::kFailed) status = kExitFound;
  }
  write_stderr(formatted("The logs are in {}\n", printable(result.folder)));
  return status;
}

int run_and_show(const Arguments& arguments) {
  const RunResult result = run_model(run_request(arguments));
  if (!result.outcome.done()) {
    write_stderr("layerscope: " + failure_text(result, TerminalStyle::of_descriptor(STDERR_FILENO)));
    const RunOutcome::Kind kind = result.outcome.kind;
    return kind == RunOutcome::Kind::kFailed || kind == RunOutcome::Kind::kOwnFault ? kExitFound
                                                                                    : kExitBadInput;
  }
  if (arguments.has("--self-test")) return print_self_test(result);
  write_stderr(formatted("Saved. To see it again: {}\n", how_to_open(result.folder)));
  write_stdout(show_text(load({{result.folder}}), {}, TerminalStyle::of_descriptor(STDOUT_FILENO)));
  return kExitDone;
}

}  // namespace

Command run_command() {
  using Takes = Flag::Takes;
  return {
      .name = "run",
      .summary = "Run an engine with your TensorRT, and show where its time goes",
      .operand_name = "MODEL",
      .operand_help = "An engine, an ONNX model, or a DeepStream nvinfer or app config",
      .flags =
          {
              {"--output", Takes::kOne, "FOLDER", "Where to save (default: layerscope-NAME)", {}, "-o"},
              {"--plugins", Takes::kOneEachTime, "LIB", "A plugin library to load first"},
              {"--shapes", Takes::kOneEachTime, "NAME:1x3x224x224", "The shape of a dynamic input"},
              {"--batch", Takes::kOne, "N", "The size of every free first dimension, or the implicit batch"},
              {"--precision", Takes::kOne, "TYPE", "What the builder may use", names_of<BuildPrecision>()},
              {"--dla-core", Takes::kOne, "N", "Use this DLA core, and the GPU for what it cannot do"},
              {"--device", Takes::kOne, "N", "Which GPU (default: 0)"},
              {"--cuda-graph", Takes::kNothing, "", "Launch each inference as a CUDA graph"},
              {"--iterations", Takes::kOne, "N",
               "Time exactly this many (default: 2 s of them, 10 to 1,000)"},
              {"--warm-up", Takes::kOne, "MS", "Run this long before timing (default: 200)"},
              {"--layer-timer",
               Takes::kOne,
               "NAME",
               "How to time layers (default: cupti if it works)",
               {"cupti", "iprofiler"}},
              {"--build-only", Takes::kNothing, "", "List the fused layers and run nothing"},
              {"--timing-cache", Takes::kOne, "FILE",
               "The builder's cache (default: in ~/.cache/layerscope)"},
              {"--gie", Takes::kOne, "GROUP", "Which model of a DeepStream app (default: primary-gie)"},
              {"--rebuild", Takes::kNothing, "",
               "Build from a DeepStream config's ONNX model though its engine exists"},
              {"--allow-host-code", Takes::kNothing, "", "Trust code inside a version-compatible engine"},
              {"--python", Takes::kOne, "PATH", "The interpreter that has TensorRT, 3.6 or later"},
              {"--trtexec", Takes::kOne, "PATH", "Use this trtexec instead of Python bindings"},
              {"--timeout", Takes::kOne, "SECONDS",
               "Silence that counts as a hang (default: 300; building, 3,600)"},
              {"--self-test", Takes::kNothing, "", "Check Layerscope's own measuring on this GPU"},
          },
      .examples =
          "layerscope run model.engine --plugins libmy_plugins.so\n"
          "layerscope run model.onnx --precision fp16 --shapes images:8x3x640x640\n"
          "layerscope run config_infer_primary.txt",
      .run = run_and_show,
  };
}

}  // namespace layerscope
