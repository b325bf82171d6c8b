#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

TrialRequest trial_request(const Arguments& arguments, std::string_view command) {
  if (arguments.operands.size() != 1)
    throw Error(formatted("{0} takes one ONNX model, as in `layerscope {0} model.onnx`.", command));
  return {.run = run_request(arguments),
          .references = arguments.texts("--reference"),
          .random_inputs = arguments.texts("--random-inputs"),
          .metric = arguments.text("--metric"),
          .labels = arguments.text("--labels"),
          .tolerance = arguments.number("--tolerance", 0),
          .max_drop = arguments.number("--max-drop", 0),
          .budget_minutes = arguments.number("--budget", 0),
          .most_builds = arguments.integer("--max-builds", 1),
          .precisions = arguments.words("--precisions"),
          .skipped = arguments.words("--skip"),
          .allowed = arguments.words("--allow"),
          .profile = arguments.texts("--from"),
          .dry_run = arguments.has("--dry-run")};
}

int print_trials(const TrialResult& result, const Arguments& arguments) {
  if (!result.run.outcome.done()) return print_failure(result.run);
  if (!result.run.folder.empty() && !result.record.reproduction)
    write_stderr(formatted("No engine was kept. The results are in {}\n", printable(result.run.folder)));
  if (result.record.reproduction)
    write_stderr(formatted("Saved. To see its layers: {}\n", how_to_open(result.run.folder)));
  write_stdout(arguments.has("--json") ? trials_json(result)
                                       : trials_text(result, TerminalStyle::of_descriptor(STDOUT_FILENO)));
  return is_inaccurate(result.record) ? kExitFound : kExitDone;
}

std::vector<Flag> with_trial_flags(std::vector<Flag> flags) {
  using enum Flag::Takes;
  extend(flags,
         std::vector<Flag>{
             {"--random-inputs", kOneEachTime, "LOW:HIGH",
              "Check on random values in this range, in place of --inputs; NAME:LOW:HIGH is for one input"},
             {"--reference", kOneEachTime, "FILE", "The right outputs for --inputs (default: those of FP32)"},
             {"--tolerance", kOne, "X",
              "The largest relative error that passes (default for FP16: 0.2, with a cosine of 0.9999)"},
             {"--metric", kOne, "NAME",
              "Judge by the task: top1, boxes, masks, neighbours, or FILE.py:FUNCTION, which runs as you"},
             {"--labels", kOne, "FILE",
              "The right answers for --inputs, to judge by accuracy or by your own metric"},
             {"--max-drop", kOne, "PERCENT", "How much of the metric may be lost (default: 1)"},
             {"--max-builds", kOne, "N", "The most builds to spend on a search among nodes (default: 12)"},
             {"--json", kNothing, "", "Print JSON"},
         });
  return with_run_flags(std::move(flags));
}

}  // namespace

Command accuracy_command() {
  return {
      .name = "accuracy",
      .summary = "Check an engine's outputs, and find the nodes that break in low precision",
      .operand_name = "MODEL",
      .operand_help = "An ONNX model",
      .flags = with_trial_flags(
          {{"--output", Flag::Takes::kOne, "FOLDER", "Where to save (default: layerscope-NAME)", {}, "-o"}}),
      .examples = {"layerscope accuracy model.onnx --inputs frames.npy",
                   "layerscope accuracy model.onnx --random-inputs 0:255",
                   "layerscope accuracy yolo.onnx --inputs images/ --preprocess yolo --metric boxes",
                   "layerscope accuracy model.onnx --precision int8 --inputs in.npz --reference out.npz"},
      .run = [](const Arguments& arguments) {
        return print_trials(accuracy(trial_request(arguments, "accuracy")), arguments);
      }};
}

Command tune_command() {
  using enum Flag::Takes;
  return {
      .name = "tune",
      .summary = "Try the advice, and keep the fastest engine that is still right",
      .operand_name = "MODEL",
      .operand_help = "An ONNX model",
      .flags = with_trial_flags({
          {"--output", kOne, "FOLDER", "Where to save and resume (default: layerscope-NAME-tuned)", {}, "-o"},
          {"--budget", kOne, "MINUTES", "How long to go on trying (default: 10)"},
          {"--precisions", kOneEachTime, "fp16,int8,fp8",
           "Choose where to put Q/DQ nodes of these types; needs --inputs"},
          {"--skip", kOneEachTime, "KIND", "Kinds of trial to leave out, such as int8,optimization-level"},
          {"--allow", kOneEachTime, "io", "Also try what changes how your program feeds or reads the engine"},
          {"--batches", kOneEachTime, "1,4,16", "Also time the best at these batch sizes"},
          {"--dry-run", kNothing, "", "List the trials; needs no GPU, TensorRT or weights"},
          {"--from", kSeveral, "FILE", "With --dry-run, a profile of the model that prices the trials"},
      }),
      .examples = {"layerscope tune model.onnx --inputs frames.npy",
                   "layerscope tune model.onnx --inputs images/ --metric top1 --precisions int8,fp8",
                   "layerscope tune model.onnx --dry-run"},
      .run = [](const Arguments& arguments) {
        return print_trials(tune(trial_request(arguments, "tune")), arguments);
      }};
}

}  // namespace layerscope
