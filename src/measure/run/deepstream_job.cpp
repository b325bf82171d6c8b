#include "measure/run/deepstream_job.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

const InferenceElement& choose_element(const DeepStreamConfig& config, const std::string& group,
                                       RunJob& job) {
  if (!config.is_application) {
    if (!group.empty()) throw Error("--gie applies to deepstream-app's config, and this is nvinfer's own.");
    return config.elements.front();
  }
  const InferenceElement* chosen = nullptr;
  std::vector<std::string> names, others;
  for (const InferenceElement& element : config.elements) {
    names.push_back(element.group);
    const bool fits = group.empty() ? element.enabled : equals_nocase(element.group, group);
    const bool better = chosen == nullptr || element.group == "primary-gie";
    if (fits && better) chosen = &element;
  }
  if (chosen == nullptr) {
    throw Error(config.file, "",
                group.empty() ? "no inference group is enabled" : "no group " + quoted_name(group),
                "Give --gie one of: " + join(names, ", "));
  }
  for (const InferenceElement& element : config.elements) {
    if (element.enabled && &element != chosen) others.push_back(element.group);
  }
  if (group.empty() && !others.empty()) {
    job.warnings.push_back(
        formatted("Only {} was run; --gie picks another: {}.", chosen->group, join(others, ", ")));
  }
  return *chosen;
}

[[noreturn]] void refuse_absent(const ConfigSetting& setting, std::string_view key, std::string_view remedy) {
  throw Error(setting.file, line_place(setting.line),
              formatted("{} is {}, which does not exist", key, printable(setting.path)), remedy);
}

std::string existing_engine(const InferenceElement& element, RunJob& job) {
  const ConfigSetting* named = element.find("model-engine-file");
  if (named != nullptr && named->exists) return named->path;
  if (std::error_code ignored; !std::filesystem::is_regular_file(element.built_engine_path, ignored))
    return {};
  job.warnings.push_back(
      formatted("This is the engine that DeepStream built, {}. Point model-engine-file at it, or DeepStream "
                "builds it again at every start.",
                element.built_engine_path));
  return element.built_engine_path;
}

void build_from_model(const DeepStreamConfig& config, const InferenceElement& element, RunJob& job) {
  constexpr std::string_view kRunDeepStream =
      "Run DeepStream once so that it builds the engine, and set model-engine-file to the path that it "
      "prints";
  const ConfigSetting* onnx = element.find("onnx-file");
  if (onnx == nullptr) {
    if (job.rebuild) throw Error(config.file, "", "there is no onnx-file to build from", "Drop --rebuild");
    if (const ConfigSetting* engine = element.find("model-engine-file")) {
      refuse_absent(*engine, "model-engine-file", kRunDeepStream);
    }
    throw Error(config.file, "", "neither model-engine-file nor onnx-file is set", kRunDeepStream);
  }
  if (!onnx->exists) refuse_absent(*onnx, "onnx-file", "Relative paths start at the config's own folder");
  job.onnx = job.source_model;
  job.build.strongly_typed = job.build.strongly_typed || element.strongly_typed;
  job.precision_is_advice = !job.build.precision;
  if (!job.build.precision && !element.strongly_typed)
    job.build.precision = value_named<BuildPrecision>(element.precision);
  if (job.precision_is_advice && !element.strongly_typed && element.precision != element.asked_precision) {
    job.warnings.emplace_back(
        "The config asks for INT8 and has no calibration file, so the engine was built for FP16, as "
        "DeepStream does.");
  }
  if (const ConfigSetting* cache = element.find("int8-calib-file"); cache != nullptr && cache->exists) {
    if (job.build.calibration_cache.empty()) job.build.calibration_cache = cache->path;
  }
  if (!job.rebuild)
    job.warnings.emplace_back("The config's engine does not exist, so one was built from onnx-file.");
  for (const std::string_view key :
       {"engine-create-func-name", "layer-device-precision", "output-io-formats"}) {
    if (element.find(key) != nullptr) {
      job.warnings.push_back(formatted("{} was not applied, so DeepStream's own engine may differ.", key));
    }
  }
}

}  // namespace

void take_deepstream_config(const DeepStreamConfig& config, RunJob& job) {
  const InferenceElement& element = choose_element(config, job.gie, job);
  if (!element.problem.empty()) {
    throw Error(config.file, element.group, element.problem, "Give the engine or its nvinfer config instead");
  }
  job.deepstream = true;
  const auto unless_asked = [](std::optional<int>& asked, std::optional<std::int64_t> configured) {
    if (!asked && configured)
      asked = static_cast<int>(std::clamp<std::int64_t>(*configured, INT_MIN, INT_MAX));
  };
  unless_asked(job.batch, element.batch);
  unless_asked(job.device, element.gpu);
  unless_asked(job.dla_core, element.dla_core);
  job.item_shape = element.input_shape;
  if (const ConfigSetting* library = element.find("custom-lib-path")) {
    if (!library->exists)
      refuse_absent(*library, "custom-lib-path", "Build that library, or correct the path");
    job.plugins.insert(job.plugins.begin(), std::filesystem::absolute(library->path).string());
  }
  if (const ConfigSetting* onnx = element.find("onnx-file"); onnx != nullptr && onnx->exists) {
    job.source_model = std::filesystem::absolute(onnx->path).string();
  }
  if (!job.rebuild) job.engine = existing_engine(element, job);
  if (job.engine.empty()) build_from_model(config, element, job);
}

}  // namespace layerscope
