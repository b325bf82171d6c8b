#include <unistd.h>

#include "api/views.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

int run_check(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--markdown"))
    throw Error("give --json or --markdown, not both.");
  const Budgets budgets{arguments.number("--latency", 0), arguments.number("--p99", 0),
                        arguments.number("--throughput", 0), arguments.number("--memory", 0)};
  const BudgetCheck result = check(load({arguments.operands, load_options(arguments)}), budgets);
  const TerminalStyle style = arguments.has("--markdown") ? TerminalStyle{.markdown = true}
                                                          : TerminalStyle::of_descriptor(STDOUT_FILENO);
  write_stdout(arguments.has("--json") ? check_json(result) : check_text(result, style));
  return result.passed() ? kExitDone : kExitFound;
}

}  // namespace

Command check_command() {
  using enum Flag::Takes;
  std::vector<Flag> flags = with_load_flags({});
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "--p99"; });
  flags.insert(flags.begin(),
               {{"--latency", kOne, "MS", "The most that the median inference may take, with its copies"},
                {"--p99", kOne, "MS", "The same for the 99th percentile"},
                {"--throughput", kOne, "N", "The fewest inferences a second; in a sweep over batches, items"},
                {"--memory", kOne, "MB", "The most memory on the GPU"},
                {"--markdown", kNothing, "", "Write Markdown for a pull request"},
                {"--json", kNothing, "", "Write JSON"}});
  return {.name = "check",
          .summary = "Hold a run to a budget, for CI",
          .operand_name = "FILE",
          .operand_help = "The files or the folder of one run",
          .flags = flags,
          .examples = {"layerscope check run/ --latency 5 --p99 8 --memory 2000",
                       "layerscope check sweep/ --p99 20 --throughput 900 --markdown > comment.md"},
          .run = run_check};
}

}  // namespace layerscope
