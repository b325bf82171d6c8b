#include "cli/common_flags.hpp"

#include <unistd.h>

#include "api/views.hpp"
#include "base/output.hpp"

namespace layerscope {

int print_checkup(const Checkup& checkup, const Arguments& arguments) {
  write_stdout(arguments.has("--json") ? checkup_json(checkup)
                                       : checkup_text(checkup, TerminalStyle::of_descriptor(STDOUT_FILENO)));
  if (has_error(checkup.findings)) return kExitFound;
  return checkup.unread ? kExitBadInput : kExitDone;
}

namespace {

int run_doctor(const Arguments& arguments) {
  return print_checkup(diagnose(arguments.operands, {arguments.text("--tensorrt"), arguments.has("--dla")}),
                       arguments);
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "Find the real cause of a failure, or check this machine",
      .operand_name = "FILE",
      .operand_help =
          "Logs, engines, models or DeepStream configs; - is standard input. With none, this machine is "
          "checked",
      .flags =
          {
              {.name = "--json", .help = "Print the findings as JSON"},
              {"--tensorrt", Flag::Takes::kOne, "VERSION",
               "The release to check a model or engine against, such as 8.6 or rtx"},
              {.name = "--dla", .help = "Also list a model's nodes that would fall back from the DLA"},
          },
      .examples = {"layerscope doctor build.log", "layerscope doctor model.onnx --tensorrt 8.5 --dla",
                   "layerscope doctor model.engine config_infer_primary.txt",
                   "docker logs triton 2>&1 | layerscope doctor -"},
      .run = run_doctor,
  };
}

}  // namespace layerscope
