#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

int print_self_test(const RunResult& result) {
  int status = kExitDone;
  for (const SelfTestCheck& check : result.outcome.checks) {
    write_stdout(formatted("{:<8} {}\n", name_of(check.verdict), printable(check.text)));
    if (check.verdict == SelfTestCheck::Verdict::kFailed) status = kExitFound;
  }
  write_stderr(formatted("The logs are in {}\n", printable(result.folder)));
  return status;
}

int run_and_show(const Arguments& typed) {
  Arguments arguments = typed;
  // --sweep takes every word after it, and the model may be the last of them.
  if (arguments.operands.empty() && arguments.texts("--sweep").size() > 1) {
    arguments.operands = {arguments.flags["--sweep"].back()};
    arguments.flags["--sweep"].pop_back();
  }
  if (arguments.operands.size() != 1)
    throw Error("run takes one engine, ONNX model or config, as in `layerscope run model.onnx`.");
  const RunResult result = run(run_request(arguments));
  if (!result.outcome.done()) return print_failure(result);
  if (arguments.has("--self-test")) return print_self_test(result);
  write_stderr(formatted("Saved. To see it again: {}\n", how_to_open(result.folder)));
  write_stdout(show_text(load({{result.folder}}), {.command = how_to_open(result.folder)},
                         TerminalStyle::of_descriptor(STDOUT_FILENO)));
  return kExitDone;
}

}  // namespace

Command run_command() {
  using Takes = Flag::Takes;
  return {
      .name = "run",
      .summary = "Run an engine with your TensorRT, and show where its time goes",
      .operand_name = "MODEL",
      .operand_help = "An engine, an ONNX model, or a config of DeepStream or Triton",
      .flags = with_run_flags({
          {"--output", Takes::kOne, "FOLDER", "Where to save (default: layerscope-NAME)", {}, "-o"},
          {"--streams", Takes::kOneEachTime, "1,2,4",
           "Measure the throughput with this many contexts at once"},
          {"--batches", Takes::kOneEachTime, "1,4,8", "And at these batch sizes"},
          {"--sweep", Takes::kSeveral, "NAME:1x128", "Or at these shapes; for a decoder, these prompts"},
          {"--p99", Takes::kOne, "MS", "The latency that the best of those must keep"},
          {"--counters", Takes::kNothing, "",
           "Also read each layer's hardware counters, with Nsight Compute"},
          {"--energy", Takes::kNothing, "", "Also measure the energy of an inference"},
          {"--build-only", Takes::kNothing, "", "List the fused layers and run nothing"},
          {"--gie", Takes::kOne, "GROUP", "Which model of a DeepStream app (default: primary-gie)"},
          {"--rebuild", Takes::kNothing, "",
           "Build from a DeepStream config's ONNX model though its engine exists"},
          {"--allow-host-code", Takes::kNothing, "", "Trust code inside a version-compatible engine"},
          {"--trtexec", Takes::kOne, "PATH", "Use this trtexec instead of Python bindings"},
          {"--self-test", Takes::kNothing, "", "Check Layerscope's own measuring on this GPU"},
      }),
      .examples = {"layerscope run model.engine --plugins libmy_plugins.so",
                   "layerscope run model.onnx --precision fp16 --shapes images:8x3x640x640",
                   "layerscope run model.onnx --streams 1,2,4 --batches 1,4,8 --p99 20 --on jetson",
                   "layerscope run config_infer_primary.txt"},
      .run = run_and_show,
  };
}

}  // namespace layerscope
