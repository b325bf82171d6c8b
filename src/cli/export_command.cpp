#include "api/api.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

int run_export(const Arguments& arguments) {
  const std::string path = arguments.text("--output");
  const Profile profile = load({arguments.operands, load_options(arguments)});
  for (const std::string& warning :
       export_profile(profile, *value_named<ExportFormat>(arguments.text("--to")), path))
    write_stderr(formatted("warning: {}\n", printable(warning)));
  if (path != "-") write_stderr(formatted("Wrote {}\n", printable(path)));
  return kExitDone;
}

}  // namespace

Command export_command() {
  constexpr auto kOne = Flag::Takes::kOne;
  return {
      .name = "export",
      .summary = "Write a run for Perfetto, TREx or Graphviz, or as a picture of its graph",
      .operand_name = "FILE",
      .operand_help = "The files of one run, as for show",
      .flags = with_load_flags({
          {.name = "--to",
           .takes = kOne,
           .value_name = "FORMAT",
           .help = "What to write",
           .choices = names_of<ExportFormat>(),
           .required = true},
          {.name = "--output",
           .takes = kOne,
           .value_name = "PATH",
           .help = "The file to write, or - for standard output; a folder for trex",
           .short_name = "-o",
           .required = true},
      }),
      .examples = {"layerscope export trace.sqlite --to perfetto -o trace.json",
                   "layerscope export profile.json layers.json --to svg -o graph.svg",
                   "layerscope export recording/ --to trex -o trex-files"},
      .run = run_export,
  };
}

}  // namespace layerscope
