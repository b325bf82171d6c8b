#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

// The files of each run.
std::vector<std::vector<std::string>> runs_to_compare(const Arguments& arguments) {
  std::vector<std::vector<std::string>> runs;
  if (arguments.has("--before") || arguments.has("--after")) {
    if (!arguments.has("--before") || !arguments.has("--after") || !arguments.operands.empty()) {
      throw Error(
          "Give both sides the same way: --before FILE... --after FILE..., or one file or folder for each.");
    }
    runs = {arguments.texts("--before"), arguments.texts("--after")};
  }
  for (const std::string& operand : arguments.operands) runs.push_back({operand});
  if (runs.size() < 2) {
    throw Error(
        "diff needs two runs: layerscope diff BEFORE AFTER, each a file or a folder of one run's files.");
  }
  return runs;
}

int run_diff(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--markdown"))
    throw Error("Give --json or --markdown, not both.");
  const std::optional<double> fail_above = arguments.number("--fail-above", 0);
  const std::optional<int> asked_top = arguments.integer("--top", 0);
  const std::size_t top = asked_top ? static_cast<std::size_t>(*asked_top) : kDiffTop;

  const Options options = load_options(arguments);
  std::vector<Profile> profiles;
  for (const std::vector<std::string>& paths : runs_to_compare(arguments))
    profiles.push_back(load({paths, options}));
  std::vector<const Profile*> runs;
  runs.reserve(profiles.size());
  for (const Profile& profile : profiles) runs.push_back(&profile);
  const Diff diff = compare(runs, fail_above, arguments.has("--allow-unlike"));

  if (arguments.has("--json")) {
    write_stdout(diff_json(diff));
  } else if (arguments.has("--markdown")) {
    write_stdout(diff_markdown(diff, top));
  } else {
    write_stdout(diff_text(diff, TerminalStyle::of_descriptor(STDOUT_FILENO), top));
  }
  return diff.gate.tripped ? kExitFound : kExitDone;
}

}  // namespace

Command diff_command() {
  using Takes = Flag::Takes;
  return {
      .name = "diff",
      .summary = "Say what changed between runs, and why",
      .operand_name = "FILE",
      .operand_help = "Two runs or more, each a file or a folder of one run's files",
      .flags = with_load_flags({
          {"--before", Takes::kSeveral, "FILE", "The files of the first run"},
          {"--after", Takes::kSeveral, "FILE", "The files of the second run"},
          {"--fail-above", Takes::kOne, "PERCENT",
           "Exit 1 if the last run is this much slower than the first"},
          {"--allow-unlike", Takes::kNothing, "",
           "Gate runs that failed, are cut short, or differ in GPU or batch"},
          {"--top", Takes::kOne, "N", "List the N largest changes (15); 0 lists all"},
          {"--markdown", Takes::kNothing, "", "Write Markdown for a pull request"},
          {"--json", Takes::kNothing, "", "Write every group as JSON"},
      }),
      .examples = {"layerscope diff fp32/ fp16/",
                   "layerscope diff --before old.json old-layers.json --after new.json new-layers.json",
                   "layerscope diff main/ branch/ --fail-above 5 --markdown > comment.md",
                   "layerscope diff fp32/ fp16/ int8/"},
      .run = run_diff,
  };
}

}  // namespace layerscope
