#include "cli/help.hpp"

#include <string_view>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

std::string row(const std::string& typed, std::string_view help) {
  constexpr std::size_t kWidth = 28;
  if (typed.size() < kWidth) return formatted("  {:<{}}{}\n", typed, kWidth, help);
  return formatted("  {}\n", typed) + row("", help);
}

std::string as_typed(const Flag& flag) {
  std::string text = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
  if (!flag.value_name.empty()) text += " " + flag.value_name;
  if (!flag.choices.empty()) text += ":{" + join(flag.choices, ",") + "}";
  if (flag.takes == Flag::Takes::kSeveral) text += " ...";
  return flag.required ? text + " REQUIRED" : text;
}

}  // namespace

std::string overview_page(const std::vector<Command>& commands) {
  std::string text =
      "Layerscope: where TensorRT inference time goes, in terms of your own model, and what to change.\n\n"
      "Usage: layerscope COMMAND [OPTIONS] ...\n"
      "       layerscope FILE...               the same as `show`\n"
      "       layerscope --version\n\nCommands:\n";
  for (const Command& command : commands) text += formatted("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\nExamples:\n"
         "  trtexec --loadEngine=model.engine --dumpProfile --separateProfileRun | layerscope -\n"
         "  layerscope profile.json layers.json model.onnx --by module\n"
         "  layerscope record -- python infer.py\n\n"
         "`layerscope COMMAND --help` has each command's options.\n";
}

std::string help_page(const Command& command) {
  std::string text = formatted("{}\nUsage: layerscope {} [OPTIONS] [{}...]\n\nPositionals:\n",
                               command.summary, command.name, command.operand_name);
  text += row(command.operand_name + " ...", command.operand_help);
  text += "\nOptions:\n" + row("-h,--help", "Print this help message and exit");
  for (const Flag& flag : command.flags) text += row(as_typed(flag), flag.help);
  text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  " + example + "\n";
  return text;
}

}  // namespace layerscope
