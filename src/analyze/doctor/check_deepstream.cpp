#include "analyze/doctor/file_checks.hpp"

#include <array>
#include <optional>
#include <utility>

#include "analyze/doctor/user_command.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// DeepStream names the engines that it builds MODEL_bBATCH_gpuID_PRECISION.engine.
struct EngineName {
  std::optional<std::int64_t> batch;
  std::string precision;
};

EngineName parse_engine_name(std::string_view path) {
  EngineName name;
  const std::string words =
      replace_all(replace_all(to_lower(path.substr(path.rfind('/') + 1)), ".", "_"), "-", "_");
  for (std::string_view word : split(words, "_")) {
    if (word == "fp32" || word == "fp16" || word == "int8") name.precision = word;
    // The "b0" of "efficientnet_b0" is no batch, so it counts only in DeepStream's own form.
    const bool own_form =
        contains(words, formatted("_{}_gpu", word)) || contains(words, formatted("_{}_dla", word));
    if (own_form && consume(word, "b") && all_digits(word)) name.batch = parse_integer(word);
  }
  return name;
}

class ElementCheck {
 public:
  ElementCheck(const DeepStreamConfig& config, const InferenceElement& element,
               std::vector<Finding>& findings)
      : config_(config),
        element_(element),
        findings_(findings),
        engine_(element.find("model-engine-file")),
        model_(element.find(element.model_key)),
        library_(element.find("custom-lib-path")) {}

  void run() {
    if (!element_.problem.empty()) {
      report_unread_config();
      return;
    }
    check_files();
    check_engine_file();
    check_engine_name();
    check_calibration();
    advise_on_model();
    advise_on_library();
    advise_on_detail();
  }

 private:
  [[nodiscard]] bool can_load() const { return engine_ != nullptr && engine_->exists; }
  [[nodiscard]] bool can_build() const { return model_ != nullptr ? model_->exists : builds_in_library(); }
  [[nodiscard]] bool asks_for_int8() const {
    return element_.asked_precision == "int8" || element_.asked_precision == "best";
  }
  [[nodiscard]] bool builds_in_library() const { return element_.find("engine-create-func-name") != nullptr; }

  Finding& report(std::string_view id, Severity severity, std::string_view message, std::string fix,
                  const std::vector<std::string_view>& keys) {
    Finding& finding =
        findings_.emplace_back(Finding{.id = std::string(id), .severity = severity, .fix = std::move(fix)});
    finding.message = element_.group.empty() ? std::string(message)
                                             : formatted("[{}] {}", printable(element_.group), message);
    for (const std::string_view key : keys) {
      if (const ConfigSetting* setting = element_.find(key)) {
        finding.evidence.push_back(
            formatted("{}, line {}: {}={}", setting->file, setting->line, key, setting->value));
      }
    }
    if (finding.evidence.empty()) finding.evidence.push_back(config_.file);
    return finding;
  }

  void report_unread_config() {
    if (contains(element_.problem, "plugin-type=1")) return;
    report("missing-file", Severity::kError, formatted("This element cannot start: {}.", element_.problem),
           "Point config-file at an nvinfer config. A relative path starts at this config's folder.",
           {"config-file"});
  }

  void check_files() {
    const Severity for_build = can_load() ? Severity::kWarning : Severity::kError;
    const std::array<std::pair<std::string_view, Severity>, 6> needs = {{
        {"custom-lib-path", Severity::kError},
        {element_.model_key, for_build},
        {"proto-file", for_build},
        {"labelfile-path", Severity::kError},
        {"mean-file", Severity::kError},
        {asks_for_int8() ? "int8-calib-file" : "", Severity::kWarning},
    }};
    for (const auto& [key, severity] : needs) {
      const ConfigSetting* setting = element_.find(key);
      if (setting == nullptr || setting->exists) continue;
      const bool library = key == "custom-lib-path";
      report(library ? "missing-library" : "missing-file", severity,
             formatted("{} names a file that is not there: {}.{}", key, printable(setting->path),
                       severity == Severity::kError ? "" : " It is needed to build the engine."),
             formatted("{} A relative path starts at the config's real folder, not at the working directory.",
                       library ? "Build the library, or correct the path." : "Correct the path."),
             {key});
    }
  }

  void check_engine_file() {
    if (can_load()) return;
    const std::string absent = engine_ == nullptr
                                   ? "No model-engine-file is set"
                                   : formatted("The engine {} is not there", printable(engine_->path));
    const std::vector<std::string_view> keys = {"model-engine-file"};
    if (!can_build()) {
      report("engine-not-found", Severity::kError, absent + ", and there is no model to build one from.",
             "Correct model-engine-file, or name the model with onnx-file.", keys);
    } else if (engine_ != nullptr && (builds_in_library() || engine_->path == element_.built_engine_path)) {
      report("engine-not-found", Severity::kWarning,
             absent + ", so DeepStream will build one, which takes minutes.",
             "Nothing, if this is the first start. If it happens again, check that the folder is writable, "
             "and that the log's \"serialize cuda engine to file\" names this path.",
             keys);
    } else {
      report(
          "engine-not-found", Severity::kWarning,
          absent +
              ". DeepStream saves what it builds under another name, so it will build again at every start.",
          element_.built_engine_path.empty()
              ? "Set model-engine-file to the path in the log's \"serialize cuda engine to file\"."
              : formatted("Set model-engine-file={}", printable(element_.built_engine_path)),
          keys);
    }
  }

  void check_engine_name() {
    if (engine_ == nullptr) return;
    const EngineName name = parse_engine_name(engine_->value);
    const std::string rename = element_.built_engine_path.empty()
                                   ? "rebuild the engine"
                                   : "set model-engine-file=" + printable(element_.built_engine_path);
    if (name.batch && *name.batch != element_.batch) {
      const bool too_small = *name.batch < element_.batch;
      report(
          "batch-mismatch", too_small && !can_build() ? Severity::kError : Severity::kWarning,
          formatted("The engine's name says batch {}, and batch-size is {}. {}", *name.batch, element_.batch,
                    too_small ? "DeepStream refuses a smaller engine and tries to rebuild it at every start."
                              : "It can load, but its kernels were chosen for the larger batch."),
          formatted("Set batch-size={}, or {}", *name.batch, rename), {"model-engine-file", "batch-size"});
    }
    const bool differs = name.precision != element_.precision && name.precision != element_.asked_precision;
    if (!name.precision.empty() && !element_.precision.empty() && !element_.strongly_typed && differs) {
      report("precision-mismatch", Severity::kWarning,
             formatted("The engine's name says {}, and network-mode asks for {}. An engine that exists is "
                       "loaded as it is, whatever the mode.",
                       name.precision, element_.asked_precision),
             formatted("Correct network-mode (0 is FP32, 1 is INT8, 2 is FP16), or {}", rename),
             {"model-engine-file", "network-mode"});
    }
  }

  // An INT8 engine that was built elsewhere loads as it is, and needs no calibration file.
  [[nodiscard]] bool loads_own_int8() const {
    return can_load() && element_.precision != element_.asked_precision &&
           parse_engine_name(engine_->value).precision != "fp16";
  }

  void check_calibration() {
    if (element_.precision == element_.asked_precision || element_.strongly_typed || loads_own_int8()) return;
    report(
        "precision-fallback", Severity::kWarning,
        "network-mode asks for INT8, but there is no calibration file, so DeepStream builds an FP16 engine.",
        "Set int8-calib-file to a calibration cache of this model, or set network-mode=2.",
        {"network-mode", "int8-calib-file"});
  }

  void advise_on_model() {
    if (element_.model_key != "uff-file" && element_.find("proto-file") == nullptr) return;
    report("legacy-model", Severity::kWarning,
           "The model is in UFF or Caffe form, which TensorRT 10 can no longer parse.",
           "Convert it to ONNX and name it with onnx-file. `layerscope doctor` on the model shows how.",
           {element_.model_key});
  }

  void advise_on_library() {
    if (library_ == nullptr || !library_->exists) return;
    Finding& finding = report(
        "plugin-library", Severity::kInfo,
        "DeepStream loads a custom library first. If the engine's plugins are in it, every other tool must "
        "load it too.",
        formatted("Pass {} to trtexec and to `layerscope run`.", shell_quote("--plugins=" + library_->path)),
        {"custom-lib-path"});
    if (engine_ != nullptr)
      finding.command = UserCommand({"trtexec", "--loadEngine=" + engine_->path,
                                     "--plugins=" + library_->path, "--dumpProfile", "--separateProfileRun"})
                            .text();
  }

  void advise_on_detail() {
    constexpr std::string_view kNamesOnly =
        "An engine that DeepStream builds holds only its layers' names: no types, shapes or tactics.";
    if (element_.model_key != "onnx-file") {
      report("detailed-engine", Severity::kInfo, kNamesOnly,
             builds_in_library() ? "In the library's engine-create function, call "
                                   "config->setProfilingVerbosity(ProfilingVerbosity::kDETAILED); then "
                                   "delete the engine, so that it is built again."
                                 : "Build it from an ONNX model with `trtexec --profilingVerbosity=detailed "
                                   "--saveEngine=FILE`, and set model-engine-file to that file.",
             {"model-engine-file"});
      return;
    }
    if (loads_own_int8()) {
      report("detailed-engine", Severity::kInfo,
             "An engine holds its layers' types, shapes and tactics only if it was built to.",
             "DeepStream cannot build this engine as INT8. Add --profilingVerbosity=detailed to the command "
             "that did.",
             {"model-engine-file"});
      return;
    }
    // An engine that exists is in use, so the new one goes beside it.
    std::string path = engine_ != nullptr ? engine_->path : element_.built_engine_path;
    if (can_load()) path += ".detailed";
    UserCommand build(
        {"trtexec", "--onnx=" + model_->path, "--saveEngine=" + path, "--profilingVerbosity=detailed"});
    const std::string& precision = element_.precision;
    if (element_.strongly_typed) {
      build.append("--stronglyTyped");
    } else if (precision == "int8" || precision == "best") {
      const ConfigSetting* calibration = element_.find("int8-calib-file");
      if (calibration == nullptr || !calibration->exists) return;  // only its library knows the scales
      build.append("--int8");
      if (precision == "best") build.append("--fp16");
      build.append("--calib=" + calibration->path);
    } else if (precision == "fp16" || element_.dla_core) {
      build.append("--fp16");
    }
    if (library_ != nullptr) build.append("--plugins=" + library_->path);
    if (element_.gpu != 0) build.append(formatted("--device={}", element_.gpu));
    if (element_.dla_core) {
      build.append(formatted("--useDLACore={}", *element_.dla_core));
      build.append("--allowGPUFallback");
    }
    report(
        "detailed-engine", Severity::kInfo, kNamesOnly,
        formatted("Build one with --profilingVerbosity=detailed, using DeepStream's own TensorRT{}. If the "
                  "model's batch is dynamic, add --minShapes, --optShapes and --maxShapes {} batch {}.",
                  can_load() || engine_ == nullptr ? ", and point model-engine-file at it" : "",
                  element_.dla_core ? "all at" : "up to", element_.batch),
        {"model-engine-file", "onnx-file"})
        .command = build.text();
  }

  const DeepStreamConfig& config_;
  const InferenceElement& element_;
  std::vector<Finding>& findings_;
  const ConfigSetting *engine_, *model_, *library_;
};

}  // namespace

std::vector<Finding> check_deepstream(const DeepStreamConfig& config) {
  std::vector<Finding> findings;
  for (const InferenceElement& element : config.elements) {
    if (element.enabled) ElementCheck(config, element, findings).run();
  }
  check_batching(config, findings);
  return findings;
}

}  // namespace layerscope
