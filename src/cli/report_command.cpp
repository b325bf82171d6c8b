#include "api/api.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "cli/common_flags.hpp"

namespace layerscope {
namespace {

int run_report(const Arguments& arguments) {
  const std::string output = arguments.has("--output") ? arguments.text("--output") : "report.html";
  const Options options = load_options(arguments);
  const Profile profile = load({arguments.operands, options});
  std::optional<Profile> baseline;
  if (arguments.has("--baseline")) baseline = load({arguments.texts("--baseline"), options});
  const std::size_t size = save_report(profile, baseline ? &*baseline : nullptr, output);
  if (output != "-") {
    write_stderr(formatted("Wrote {} ({}). Open it in a browser.\n", printable(output),
                           format_bytes(static_cast<double>(size))));
  }
  return kExitDone;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Write one offline HTML page that shows where the time goes",
      .operand_name = "FILE",
      .operand_help = "The files of one run, as for show",
      .flags = with_load_flags({
          {.name = "--output",
           .takes = Flag::Takes::kOne,
           .value_name = "FILE",
           .help = "Where to write the page; - is standard output (default: report.html)",
           .short_name = "-o"},
          {"--baseline", Flag::Takes::kSeveral, "FILE", "The files of an earlier run to compare with"},
      }),
      .examples = {"layerscope report trtexec.log layers.json model.onnx -o report.html",
                   "layerscope report trace.sqlite -o report.html",
                   "layerscope report int8/ --baseline fp16/ -o report.html"},
      .run = run_report,
  };
}

}  // namespace layerscope
