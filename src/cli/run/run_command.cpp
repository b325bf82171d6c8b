#include <unistd.h>

#include <csignal>
#include <deque>
#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "cli/command.hpp"
#include "cli/doctor/doctor.hpp"
#include "cli/load.hpp"
#include "cli/process.hpp"
#include "cli/run/measure.hpp"
#include "cli/run/self_test.hpp"
#include "cli/run/trtexec.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

// The folder points at the ONNX model, so that `show` can speak of the user's own nodes.
void link_source_model(const RunJob& job, const RunFolder& folder) {
  if (job.source_model.empty()) return;
  const std::string link = folder.work_file(run_files::kModel);
  std::error_code ignored;
  std::filesystem::create_symlink(std::filesystem::canonical(job.source_model, ignored), link, ignored);
  try {
    load_profile({folder.work()}, {});
  } catch (const Error&) {
    std::filesystem::remove(link, ignored);
    if (job.onnx.empty())
      write_stderr(
          formatted("{} does not match the engine, so it is left out.\n", printable(job.source_model)));
  }
}

void print_end_of_log(const std::string& log) {
  constexpr std::size_t kLines = 8;
  const Input input = Input::open(log);
  std::deque<std::string> last;
  LineReader reader(input);
  for (Line line; reader.next(line);) {
    if (!line.text.empty() && line.severity != 'I') last.push_back(printable(line.text));
    if (last.size() > kLines) last.pop_front();
  }
  for (const std::string& line : last) write_stderr(formatted("  {}\n", line));
}

int report_failed_run(const RunOutcome& outcome, RunFolder& folder) {
  const int status = outcome.kind == RunOutcome::Kind::kFailed || outcome.kind == RunOutcome::Kind::kOwnFault
                         ? kExitFound
                         : kExitBadInput;
  write_stderr(formatted("layerscope: {}.\n", printable(outcome.message)));
  if (std::error_code ignored; std::filesystem::is_empty(folder.work_file(run_files::kLog), ignored))
    return status;
  const std::string log = folder.keep_failure();
  if (outcome.kind == RunOutcome::Kind::kFailed && !explain_failure(log)) print_end_of_log(log);
  write_stderr(formatted("The log is in {}\n", printable(log)));
  return status;
}

int report_self_test(const std::vector<SelfTestCheck>& checks, RunFolder& folder) {
  folder.keep();
  int status = kExitDone;
  for (const SelfTestCheck& check : checks) {
    write_stdout(formatted("{:<8} {}\n", check.verdict, printable(check.text)));
    if (check.verdict == "failed") status = kExitFound;
  }
  write_stderr(formatted("The logs are in {}\n", printable(folder.path())));
  return status;
}

RunOutcome fall_back_to_trtexec(const std::string& why, const Arguments& arguments, const RunJob& job,
                                const RunFolder& folder) {
  const bool needs_bindings =
      arguments.has("--python") || arguments.has("--self-test") || arguments.text("--layer-timer") == "cupti";
  const std::string trtexec = needs_bindings ? "" : find_trtexec();
  if (!trtexec.empty()) {
    write_stderr(formatted("No Python bindings: {}.\n", printable(why)));
    return run_trtexec(trtexec, job, folder);
  }
  write_file(folder.work_file(run_files::kLog), why + "\n");
  // Bindings that are there but do not load are a failure with a cause of its own.
  return {
      contains(why, "cannot import") ? RunOutcome::Kind::kFailed : RunOutcome::Kind::kRefused,
      formatted(
          "no TensorRT to run with: {}{}. Install it (pip install tensorrt, or on Jetson sudo apt install "
          "python3-libnvinfer), or point --python or --trtexec at it",
          why, needs_bindings ? "" : "; there is no trtexec")};
}

void check_run_flags(const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw Error("run takes one engine, ONNX model or DeepStream config, as in `layerscope run model.onnx`.");
  }
  for (const auto& [one, other] : {std::pair{"--trtexec", "--python"},
                                   {"--trtexec", "--layer-timer"},
                                   {"--trtexec", "--self-test"},
                                   {"--self-test", "--build-only"}}) {
    if (arguments.has(one) && arguments.has(other))
      throw Error(formatted("give {} or {}, not both.", one, other));
  }
  if (arguments.has("--trtexec") && find_program(arguments.text("--trtexec")).empty()) {
    throw Error(arguments.text("--trtexec"), "", "no such program", "Give --trtexec the path of trtexec");
  }
}

int measure_and_show(const Arguments& arguments) {
  check_run_flags(arguments);
  const Input model = Input::open(arguments.operands.front());
  RunJob job = make_job(model, arguments);
  const bool self_test = arguments.has("--self-test");
  job.cuda_graph = job.cuda_graph || self_test;
  std::vector<std::string> inputs = job.inputs();
  if (!job.timing_cache.empty()) refuse_overwriting(job.timing_cache, inputs);
  inputs.push_back(job.timing_cache);
  RunFolder folder(arguments.text("--output"), model.name(), inputs);

  RunOutcome outcome;
  if (arguments.has("--trtexec")) {
    outcome = run_trtexec(arguments.text("--trtexec"), job, folder);
  } else {
    Driver driver(job, folder, arguments.text("--python"));
    outcome = prepare_engine(job, folder, driver);
    if (outcome.kind == RunOutcome::Kind::kNoBindings) {
      outcome = fall_back_to_trtexec(outcome.message, arguments, job, folder);
    } else if (outcome.done() && self_test) {
      return report_self_test(run_self_test(job, folder, driver), folder);
    } else if (outcome.done() && !job.build_only) {
      outcome = time_layers(arguments.text("--layer-timer"), job, folder, driver);
    }
  }
  if (!outcome.done()) return report_failed_run(outcome, folder);

  link_source_model(job, folder);
  folder.keep();
  write_stderr(
      formatted("Saved. To see it again: layerscope show {}\n", printable(shell_quote(folder.path()))));
  show_files({folder.path()}, STDOUT_FILENO);
  return kExitDone;
}

int run_model(const Arguments& arguments) {
  try {
    return measure_and_show(arguments);
  } catch (const Interrupted& interrupted) {
    std::raise(interrupted.signal);
    return kExitFound;
  }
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
              {"--precision",
               Takes::kOne,
               "TYPE",
               "What the builder may use",
               {"fp32", "fp16", "bf16", "int8", "best"}},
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
      .run = run_model,
  };
}

}  // namespace layerscope
