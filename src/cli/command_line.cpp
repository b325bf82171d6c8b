// The only file that sees CLI11, which is slow to compile.
#include "cli/command_line.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "cli/help.hpp"

namespace layerscope {
namespace {

void add_flag(CLI::App& app, const Flag& flag) {
  const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
  if (flag.takes == Flag::Takes::kNothing) {
    app.add_flag(names);
    return;
  }
  CLI::Option* const option = app.add_option(names)->required(flag.required);
  option->type_name(flag.value_name);
  if (flag.takes == Flag::Takes::kOneEachTime) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (flag.takes == Flag::Takes::kSeveral) option->expected(1, -1)->allow_extra_args();
  if (!flag.choices.empty()) option->transform(CLI::IsMember(flag.choices, CLI::ignore_case));
}

// Takes the program and its arguments off the end of `words`, so that its flags are not read as ours.
std::vector<std::string> take_program(const Command& command, std::vector<std::string>& words) {
  std::size_t at = 0;
  while (at < words.size() && words[at].starts_with('-') && words[at] != "--") {
    const bool has_value = std::ranges::any_of(command.flags, [&](const Flag& flag) {
      return flag.takes != Flag::Takes::kNothing && (words[at] == flag.name || words[at] == flag.short_name);
    });
    at += has_value ? 2 : 1;
  }
  if (at >= words.size()) return {};
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(at);
  std::vector<std::string> program(*first == "--" ? first + 1 : first, words.end());
  words.erase(first, words.end());
  return program;
}

int parse_and_run(const Command& command, std::vector<std::string> words) {
  CLI::App app;
  Arguments arguments;
  if (command.operands_are_a_program) arguments.operands = take_program(command, words);
  CLI::Option* const operands = app.add_option(command.operand_name);
  operands->expected(0, -1)->allow_extra_args();
  for (const Flag& flag : command.flags) add_flag(app, flag);
  try {
    std::ranges::reverse(words);
    app.parse(words);
    for (const Flag& flag : command.flags) {
      const CLI::Option* const option = app.get_option(flag.name);
      if (option->count() > 0) arguments.flags[flag.name] = option->reduced_results();
    }
  } catch (const CLI::CallForHelp&) {
    write_stdout(help_page(command));
    return kExitDone;
  } catch (const CLI::ParseError& error) {
    throw Error(formatted("{}. See `layerscope {} --help`.", error.what(), command.name));
  }
  if (!command.operands_are_a_program) arguments.operands = operands->results();
  return command.run(arguments);
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  if (words.empty()) {
    write_stderr(overview_page(commands));
    return kExitBadInput;
  }
  if (words.front() == "help" && words.size() > 1) words = {words[1], "--help"};
  const std::string first = words.front();
  if (first == "--help" || first == "-h" || first == "help") {
    write_stdout(overview_page(commands));
    return kExitDone;
  }
  if (first == "--version" || first == "-V") {
    write_stdout("layerscope " LAYERSCOPE_VERSION "\n");
    return kExitDone;
  }
  for (const Command& command : commands) {
    if (command.name == first) return parse_and_run(command, {words.begin() + 1, words.end()});
  }
  if (first.find_first_of("-./") == std::string::npos && access(first.c_str(), F_OK) != 0) {
    throw Error(
        formatted("{} is neither a command nor a file. See `layerscope --help`.", quoted_name(first)));
  }
  return parse_and_run(commands.front(), std::move(words));
}

}  // namespace layerscope
