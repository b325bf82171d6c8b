#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

// Empty where the files or the flags could not simply be typed again.
std::string same_command(const Arguments& arguments) {
  const auto is_given = [&](const Flag& flag) { return arguments.has(flag.name); };
  if (arguments.operands.empty() || is_among(arguments.operands, "-") ||
      std::ranges::any_of(with_load_flags({}), is_given))
    return {};
  std::string command = "layerscope show";
  for (const std::string& path : arguments.operands) command += " " + shell_quote(path);
  return command;
}

int run_show(const Arguments& arguments) {
  const std::array forms{"--json", "--csv", "--markdown"};
  if (std::ranges::count_if(forms, [&](const char* flag) { return arguments.has(flag); }) > 1)
    throw Error("give only one of --json, --csv and --markdown.");
  if (arguments.has("--steps") && (!arguments.has("--csv") || arguments.has("--by")))
    throw Error("--steps goes with --csv, and with no --by.");
  ShowChoices choices{value_named<GroupBy>(arguments.text("--by")),
                      arguments.integer("--depth", 1).value_or(1), arguments.integer("--top", 0)};
  choices.fold = arguments.has("--fold");
  choices.all = arguments.has("--all");
  choices.steps = arguments.has("--steps");
  choices.command = same_command(arguments);
  if ((arguments.has("--depth") || choices.fold) && !choices.by) choices.by = GroupBy::kModule;
  if (choices.fold && choices.by != GroupBy::kModule) throw Error("--fold goes with --by module.");
  if (choices.fold && !arguments.has("--depth")) choices.depth = 0;
  const Options options = load_options(arguments);
  std::vector<std::string> paths = arguments.operands;
  if (paths.empty() && isatty(STDIN_FILENO) != 0)
    throw Error("no file was given. See `layerscope show --help`.");
  if (paths.empty()) paths = {"-"};

  // It is never freed, as that takes a large profile longer than it takes the system at exit.
  static const Profile& profile =
      *new Profile(load({.paths = paths, .options = options, .allow_failure = true}));
  if (failed_before_timing(profile))
    return print_checkup(
        {.inputs = profile.inputs, .warnings = profile.warnings, .findings = profile.findings}, arguments);
  if (arguments.has("--json")) {
    write_stdout(show_json(profile, choices));
  } else if (arguments.has("--csv")) {
    write_stdout(show_csv(profile, choices));
    write_stderr(warnings_text(profile, TerminalStyle::of_descriptor(STDERR_FILENO)));
    const auto has_steps = [](const Layer& layer) { return !layer.steps.empty(); };
    if (!choices.steps && !choices.by && std::ranges::any_of(profile.layers, has_steps))
      write_stderr("A compiled region is one row here. Add --steps for a row for each of its kernels.\n");
  } else if (arguments.has("--markdown")) {
    write_stdout(show_text(profile, choices, {.markdown = true}));
  } else {
    write_stdout(show_text(profile, choices, TerminalStyle::of_descriptor(STDOUT_FILENO)));
  }
  return kExitDone;
}

}  // namespace

Command show_command() {
  constexpr auto kOne = Flag::Takes::kOne;
  return {
      .name = "show",
      .summary = "Explain the files of one run: latency, the slowest layers, and what to change",
      .operand_name = "FILE",
      .operand_help =
          "Logs, profiles, layer information, traces, an ONNX model or a folder; - is standard input",
      .flags = with_load_flags({
          {.name = "--all", .help = "Print everything, and not one screen"},
          {.name = "--markdown", .help = "Print Markdown, for an issue or a pull request"},
          {.name = "--json", .help = "Print everything as JSON"},
          {.name = "--csv", .help = "Print the layers, or the groups, as CSV"},
          {.name = "--steps", .help = "With --csv: a row for each kernel of a compiled region"},
          {"--top", kOne, "N", "How many layers or groups to print; 0 is all"},
          {"--by", kOne, "KIND", "Add the times up in groups", names_of<GroupBy>()},
          {"--depth", kOne, "N", "Levels of the module tree, with --by module (default: 1)"},
          {.name = "--fold", .help = "Show repeated blocks as one, down to their parts or to --depth"},
      }),
      .examples = {"layerscope show trtexec.log",
                   "layerscope show profile.json layers.json model.onnx --by module --depth 2",
                   "layerscope show run.lsrec model.onnx --fold",
                   "layerscope show trace.sqlite --by kernel --top 30",
                   "docker logs builder 2>&1 | layerscope show - --json"},
      .run = run_show,
  };
}

}  // namespace layerscope
