// A build's report as a command of ours and as one of trtexec. The driver wrote the Python as it built.
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "measure/run/trtexec_flags.hpp"
#include "measure/trial/publish.hpp"

namespace layerscope {
namespace {

std::string command_line(std::string line, const std::vector<BuildFlag>& flags, std::string_view separator) {
  for (const auto& [name, value] : flags)
    line += value.empty() ? " " + name : formatted(" {}{}{}", name, separator, shell_quote(value));
  return line;
}

std::string own_command(const RunJob& job, const TrtexecBuild& build) {
  std::vector<BuildFlag> flags = build_flags(build.settings);
  if (!build.best.empty()) flags.push_back({"--shapes", shape_list(build.best)});
  if (build.low != build.best) flags.push_back({"--min-shapes", shape_list(build.low)});
  if (build.high != build.best) flags.push_back({"--max-shapes", shape_list(build.high)});
  for (const std::string& plugin : job.plugins) flags.push_back({"--plugins", plugin});
  if (job.dla_core) flags.push_back({"--dla-core", std::to_string(*job.dla_core)});
  if (job.cuda_graph) flags.push_back({"--cuda-graph"});
  return command_line(formatted("layerscope run {} -o ../rebuilt", build.onnx), flags, " ");
}

}  // namespace

Reproduction reproduce(const EngineMaker& maker, const BuildReport& report, bool cuda_graph) {
  RunJob job = maker.job();
  job.cuda_graph = cuda_graph;
  TrtexecBuild build{std::string(run_files::kModel),
                     std::string(run_files::kRebuilt),
                     report.settings,
                     report.types,
                     report.low,
                     report.best,
                     report.high};
  const bool has_cache = report.scales == Scales::kCache || report.scales == Scales::kCalibration;
  build.settings.calibration_cache = has_cache ? run_files::kCalibration : "";
  const TrtexecDialect dialect = dialect_of(maker.release());
  std::vector<BuildFlag> flags = trtexec_build_flags(build, job.dla_core.has_value(), dialect);
  extend(flags, trtexec_engine_flags(job, dialect));
  constexpr std::string_view kAsGraph =
      "# It was measured as a CUDA graph: capture one enqueue, and launch the graph.\n";
  return {own_command(job, build),
          command_line(maker.release().is_rtx() ? "tensorrt_rtx" : "trtexec", flags, "="),
          formatted("{}{}", report.script, cuda_graph ? kAsGraph : "")};
}

}  // namespace layerscope
