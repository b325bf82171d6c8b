#include "measure/run/trtexec_flags.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/run/plugin_loading.hpp"

namespace layerscope {
namespace {

// Before TensorRT 8.4 the workspace defaults to next to nothing, which rules out the fastest kernels.
constexpr int kOldWorkspaceMib = 1024;

void drop_types(std::vector<std::string>& formats) {
  for (std::string& format : formats) {
    if (contains(format, ":")) format = std::string(after(format, ":"));
  }
}

}  // namespace

TrtexecDialect dialect_of(const tensorrt::Release& release) {
  using enum tensorrt::Feature;
  const auto knows = [release](std::string_view flag) {
    if (is_one_of(flag, "--fp16 --stronglyTyped")) return release.has(kPrecisionFlags);
    if (is_one_of(flag, "--staticPlugins --dynamicPlugins")) return release.has(kStaticPlugins);
    if (flag == "--memPoolSize") return release.has(kMemoryPools);
    if (flag == "--noCudaGraph") return release.has(kCudaGraphByDefault);
    // The rest are given only for what this release's bindings have just done.
    return flag != "--explicitBatch" || !release.has(kExplicitBatchByDefault);
  };
  return {knows, release.has(kPrecisionFlags) || release.is_rtx()};
}

std::vector<BuildFlag> trtexec_build_flags(const TrtexecBuild& build, bool on_dla,
                                           const TrtexecDialect& dialect) {
  BuildSettings settings = build.settings;
  std::vector<BuildFlag> flags{{"--onnx", build.onnx}};
  if (!build.engine.empty()) flags.push_back({"--saveEngine", build.engine});
  if (dialect.knows("--explicitBatch")) flags.push_back({"--explicitBatch"});
  for (const std::string& type : build.types) flags.push_back({"--" + type});
  // A trtexec with no precision flags builds nothing but strongly typed networks.
  if (settings.strongly_typed && dialect.knows("--fp16")) flags.push_back({"--stronglyTyped"});
  if (!settings.calibration_cache.empty()) flags.push_back({"--calib", settings.calibration_cache});
  if (!dialect.formats_have_types) {
    drop_types(settings.input_formats);
    drop_types(settings.output_formats);
  }
  for (BuildFlag& flag : build_flags(settings, &BuildOption::trtexec)) flags.push_back(std::move(flag));
  if (!settings.layer_precisions.empty()) {
    flags.push_back({"--layerOutputTypes", join(settings.layer_precisions, ",")});
    flags.push_back({"--precisionConstraints", "obey"});
  }
  if (!dialect.knows("--memPoolSize")) {
    flags.push_back({"--workspace", std::to_string(settings.workspace_mib.value_or(kOldWorkspaceMib))});
  } else if (settings.workspace_mib) {
    flags.push_back({"--memPoolSize", formatted("workspace:{}", *settings.workspace_mib)});
  }
  for (const BuildFlag& flag : flags) {
    if (!dialect.knows(flag.name))
      throw Error(formatted("this trtexec has no {}. Drop the option that needs it.", flag.name));
  }
  if (!build.best.empty()) {
    flags.push_back({"--minShapes", shape_list(build.low)});
    flags.push_back({"--optShapes", shape_list(build.best)});
    flags.push_back({"--maxShapes", shape_list(build.high)});
  }
  if (on_dla) flags.push_back({"--allowGPUFallback"});
  return flags;
}

std::vector<BuildFlag> trtexec_engine_flags(const RunJob& job, const TrtexecDialect& dialect) {
  std::vector<BuildFlag> flags;
  for (const std::string& plugin : job.plugins) {
    const PluginLoading loading = plugin_loading(plugin);
    const bool is_registered = loading.by_registry && dialect.knows("--dynamicPlugins");
    if (loading.by_opening || !is_registered)
      flags.push_back({dialect.knows("--staticPlugins") ? "--staticPlugins" : "--plugins", plugin});
    if (is_registered) flags.push_back({"--dynamicPlugins", plugin});
  }
  if (job.dla_core) flags.push_back({"--useDLACore", std::to_string(*job.dla_core)});
  // From TensorRT 11 a graph is the default.
  if (job.cuda_graph != dialect.knows("--noCudaGraph"))
    flags.push_back({job.cuda_graph ? "--useCudaGraph" : "--noCudaGraph"});
  return flags;
}

std::string shape_list(const InputShapes& shapes) {
  std::vector<std::string> items;
  for (const auto& [name, shape] : shapes) {
    std::vector<std::string> sizes;
    sizes.reserve(shape.size());
    for (const std::int64_t size : shape) sizes.push_back(std::to_string(size));
    items.push_back(formatted("{}:{}", contains(name, ":") ? "'" + name + "'" : name, join(sizes, "x")));
  }
  return join(items, ",");
}

void copy_scales_for_trtexec(const std::string& cache, const std::string& copy) {
  const std::string content = Input::open(cache).read_all();
  const std::string_view title = before(content, "\n");  // such as TRT-8601-MinMaxCalibration
  write_file(
      copy, formatted("{}-EntropyCalibration2\n{}", title.substr(0, title.rfind('-')), after(content, "\n")));
}

}  // namespace layerscope
