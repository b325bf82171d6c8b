#include <unistd.h>

#include <csignal>

#include "api/views.hpp"
#include "base/escape.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {

namespace {

void show_recording(const RecordResult& result, TerminalStyle style) {
  try {
    write_stderr(show_text(load({result.recordings}), {.command = how_to_open(result.folder)}, style));
  } catch (const std::exception& error) {
    tell_user(printable(error.what()));
  }
  if (result.is_partial) {
    tell_user(
        "Only part of the run was recorded. If inferences are missing, change --delay, --duration or "
        "--sample-window.");
  }
  tell_user("The recording is saved. To open it: " + how_to_open(result.folder));
}

int run_record(const Arguments& arguments) {
  constexpr double kShortestSeconds = 0.001;
  const RecordResult result = record({.program = arguments.operands,
                                      .output = arguments.text("--output"),
                                      .cupti = arguments.text("--cupti"),
                                      .delay = arguments.number("--delay", 0),
                                      .duration = arguments.number("--duration", kShortestSeconds),
                                      .sample_window = arguments.number("--sample-window", kShortestSeconds),
                                      .sample_period = arguments.number("--sample-period", kShortestSeconds),
                                      .sample = arguments.has("--sample"),
                                      .diagnose = !arguments.has("--no-diagnosis"),
                                      .wait = arguments.has("--wait"),
                                      .every_inference = arguments.has("--every-inference"),
                                      .functions = !arguments.has("--no-functions"),
                                      .host = arguments.text("--on")});
  (void)std::signal(SIGPIPE, SIG_IGN);
  const TerminalStyle style = TerminalStyle::of_descriptor(STDERR_FILENO);
  if (!result.problem.empty()) tell_user(result.problem);
  if (!result.recordings.empty()) show_recording(result, style);
  if (!result.findings.empty()) write_stderr(checkup_text({.findings = result.findings}, style));
  if (result.end.signal != 0) die_by(result.end.signal);
  return result.end.status;
}

Flag seconds_flag(std::string name, std::string help) {
  return {
      .name = std::move(name), .takes = Flag::Takes::kOne, .value_name = "SECONDS", .help = std::move(help)};
}

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .summary = "Record an unmodified program's GPU work, then show its layers",
      .operand_name = "PROGRAM",
      .operand_help = "The program and its arguments, after --",
      .operands_are_a_program = true,
      .flags =
          {
              {.name = "--output",
               .takes = Flag::Takes::kOne,
               .value_name = "FOLDER",
               .help = "Where to save the recording (default: a new layerscope-recording)",
               .short_name = "-o"},
              {.name = "--every-inference",
               .help = "Go on tracing an engine that repeats itself, with no rests"},
              {.name = "--sample", .help = "Record short windows only, for a long-running service"},
              seconds_flag("--sample-window", "Length of each window (default: 0.1)"),
              seconds_flag("--sample-period", "Time from one window's start to the next (default: 5)"),
              seconds_flag("--delay", "Start recording this long after the program starts"),
              seconds_flag("--duration", "Stop recording after this long; the program carries on"),
              {.name = "--wait", .help = "Wait for processes that outlive the program, such as a daemon"},
              {.name = "--cupti",
               .takes = Flag::Takes::kOne,
               .value_name = "LIB",
               .help = "The CUPTI library to use, or its folder (default: search)"},
              {.name = "--no-functions", .help = "Do not record the names of a Python program's functions"},
              {.name = "--no-diagnosis",
               .help = "Do not read the program's error output to explain a failure"},
              host_flag(),
          },
      .examples =
          {"layerscope record -- python3 infer.py",
           "layerscope record --sample --delay 60 -o triton -- tritonserver --model-repository=/models"},
      .run = run_record,
  };
}

}  // namespace layerscope
