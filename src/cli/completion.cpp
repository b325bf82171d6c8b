#include "base/error.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "cli/command.hpp"

namespace layerscope {
namespace {

bool takes_path(const Flag& flag) {
  return flag.value_name == "FILE" || flag.value_name == "FOLDER" || flag.value_name == "PATH" ||
         flag.value_name == "LIB";
}

std::string bash_case(const Command& command) {
  std::vector<std::string> names{"--help"};
  std::string values;
  for (const Flag& flag : command.flags) {
    names.push_back(flag.name);
    if (flag.takes == Flag::Takes::kNothing || takes_path(flag)) continue;
    values += formatted("        {}) words='{}' files= ;;\n", flag.name, join(flag.choices, " "));
  }
  return formatted("    {})\n      words='{}'\n      case $previous in\n{}      esac ;;\n", command.name,
                   join(names, " "), values);
}

std::string bash_script(const std::vector<Command>& commands) {
  std::string cases;
  std::string names;
  for (const Command& command : commands) {
    cases += bash_case(command);
    names += command.name + ' ';
  }
  return formatted(
      "_layerscope() {{\n"
      "  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= files=yes\n"
      "  case ${{COMP_WORDS[1]}} in\n{}  esac\n"
      "  if [ \"$COMP_CWORD\" = 1 ]; then\n"
      "    words='{}--help --version'\n"
      "  elif [ \"${{COMP_WORDS[1]}}\" = completion ]; then\n"
      "    words='bash zsh fish'\n"
      "  elif [ -n \"$files\" ] && [ \"${{word#-}}\" = \"$word\" ]; then\n"
      "    words=\n"
      "  fi\n"
      "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
      "}}\n"
      "complete -o default -F _layerscope layerscope\n",
      cases, names);
}

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

std::string fish_script(const std::vector<Command>& commands) {
  std::string script;
  for (const Command& command : commands) {
    script += formatted("complete -c layerscope -n __fish_use_subcommand -a {} -d {}\n", command.name,
                        fish_quoted(command.summary));
    for (const Flag& flag : command.flags) {
      script += formatted("complete -c layerscope -n '__fish_seen_subcommand_from {}' -l {} -d {}",
                          command.name, flag.name.substr(2), fish_quoted(flag.help));
      if (flag.takes != Flag::Takes::kNothing) script += takes_path(flag) ? " -r" : " -x";
      if (!flag.choices.empty()) script += " -a " + fish_quoted(join(flag.choices, " "));
      script += '\n';
    }
  }
  return script;
}

int run_completion(const Arguments& arguments) {
  const std::string shell = arguments.operands.size() == 1 ? arguments.operands.front() : "";
  if (shell == "bash") {
    write_stdout(bash_script(all_commands()));
  } else if (shell == "zsh") {
    write_stdout(
        "(( $+functions[compdef] )) || { autoload -U compinit && compinit; }\n"
        "autoload -U bashcompinit && bashcompinit\n" +
        bash_script(all_commands()));
  } else if (shell == "fish") {
    write_stdout(fish_script(all_commands()));
  } else {
    throw Error("name one shell: bash, zsh or fish.");
  }
  return kExitDone;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes commands and flags in your shell",
          .operand_name = "SHELL",
          .operand_help = "bash, zsh or fish",
          .examples = {"source <(layerscope completion bash)",
                       "layerscope completion fish > ~/.config/fish/completions/layerscope.fish"},
          .run = run_completion};
}

}  // namespace layerscope
