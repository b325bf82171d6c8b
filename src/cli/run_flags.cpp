#include <unistd.h>

#include "api/views.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "cli/shared_parts.hpp"

namespace layerscope {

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
          {"--inputs", kOneEachTime, "FILE", "Real inputs: .npy, NAME:FILE.npy, .npz or Polygraphy's JSON"},
          {"--precision", kOne, "TYPE", "What the builder may use", names_of<BuildPrecision>()},
          {"--layer-precision", kOneEachTime, "NAME:TYPE", "A layer's precision; the name may hold *"},
          {"--strongly-typed", kNothing, "", "Take every type from the model"},
          {"--no-tf32", kNothing, "", "Compute FP32 in full"},
          {"--calibration-cache", kOne, "FILE", "INT8 scales (default: calibrated on --inputs)"},
          {"--input-formats", kOneEachTime, "fp16:chw", "The inputs' types and layouts: one, or one each"},
          {"--output-formats", kOneEachTime, "fp16:chw", "The outputs'"},
          {"--workspace", kOne, "MIB", "The most scratch memory that a layer may use"},
          {"--optimization-level", kOne, "N", "How long the builder searches, 0 to 5"},
          {"--aux-streams", kOne, "N", "The most auxiliary streams"},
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
      });
  return flags;
}

RunRequest run_request(const Arguments& arguments) {
  return {.model = arguments.operands.at(0),
          .output = arguments.text("--output"),
          .plugins = arguments.texts("--plugins"),
          .shapes = arguments.texts("--shapes"),
          .input_files = arguments.texts("--inputs"),
          .batch = arguments.integer("--batch", 1),
          .dla_core = arguments.integer("--dla-core", 0),
          .device = arguments.integer("--device", 0),
          .iterations = arguments.integer("--iterations", 1),
          .warm_up_ms = arguments.integer("--warm-up", 0),
          .timeout_s = arguments.integer("--timeout", 1),
          .build = {.precision = value_named<BuildPrecision>(arguments.text("--precision")),
                    .layer_precisions = arguments.texts("--layer-precision"),
                    .input_formats = arguments.texts("--input-formats"),
                    .output_formats = arguments.texts("--output-formats"),
                    .min_shapes = arguments.texts("--min-shapes"),
                    .max_shapes = arguments.texts("--max-shapes"),
                    .workspace_mib = arguments.integer("--workspace", 0),
                    .optimization_level = arguments.integer("--optimization-level", 0),
                    .aux_streams = arguments.integer("--aux-streams", 0),
                    .calibration_cache = arguments.text("--calibration-cache"),
                    .strongly_typed = arguments.has("--strongly-typed"),
                    .no_tf32 = arguments.has("--no-tf32")},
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
          .energy = arguments.has("--energy")};
}

int print_failure(const RunResult& result) {
  write_stderr("layerscope: " + failure_text(result, TerminalStyle::of_descriptor(STDERR_FILENO)));
  const RunOutcome::Kind kind = result.outcome.kind;
  return kind == RunOutcome::Kind::kFailed || kind == RunOutcome::Kind::kOwnFault ? kExitFound
                                                                                  : kExitBadInput;
}

}  // namespace layerscope
