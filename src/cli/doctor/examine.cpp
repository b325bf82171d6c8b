#include "cli/doctor/examine.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "analyze/analyze.hpp"
#include "analyze/doctor/check_deepstream.hpp"
#include "analyze/doctor/check_engine.hpp"
#include "analyze/doctor/check_legacy.hpp"
#include "analyze/doctor/diagnose_logs.hpp"
#include "analyze/doctor/user_command.hpp"
#include "analyze/doctor/verdict.hpp"
#include "analyze/model/check_model.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/deepstream/config.hpp"
#include "read/doctor/engine_header.hpp"
#include "read/doctor/legacy_model.hpp"
#include "read/doctor/scan_log.hpp"
#include "read/doctor/secrets.hpp"
#include "read/formats.hpp"
#include "read/json.hpp"

namespace layerscope {
namespace {

// Past this, the readers of times get only a log's two ends.
constexpr std::uint64_t kHugeLogBytes = 16U << 20U;

constexpr Impostor kOnnxAsEngine{"onnx", "an ONNX model",
                                 "Build an engine from it. Renaming does not convert it."};
constexpr Impostor kUnknownAsEngine{
    "unknown", "a file with no engine's magic tag. It may be damaged, encrypted, or wrapped by another tool",
    "Rebuild it, or take the plain engine out of its wrapper."};
constexpr Impostor kUnknownAsModel{"unknown", "a file of some other kind, or a damaged one",
                                   "Export or copy it again."};

bool is_named_as_engine(std::string_view path) {
  return path.ends_with(".engine") || path.ends_with(".plan") || path.ends_with(".trt") ||
         path.ends_with(".trtmodel");
}

bool holds_measurements(const Evidence& file) {
  return file.times || file.graph || file.trace || file.trace_totals || file.latency.gpu.typical() ||
         file.latency.host.typical();
}

bool mentions_times(const LogScan& log) {
  return std::any_of(log.runs.begin(), log.runs.end(),
                     [](const LogRun& run) { return find_sighting(run, topic::kTimed) != nullptr; });
}

class Examination {
 public:
  explicit Examination(const ExamineOptions& options) : options_(options) {}

  void take_folder(const std::string& folder) {
    std::vector<std::string> paths;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      if (entry.is_regular_file(error) && !entry.path().filename().string().starts_with('.'))
        paths.push_back(entry.path().string());
    }
    std::sort(paths.begin(), paths.end());
    const std::size_t before = checkup_.inputs.size();
    for (const std::string& path : paths) {
      try {
        take(Input::open(path), true);
      } catch (const Error& refusal) {
        checkup_.warnings.push_back(formatted("skipped {}", refusal.what()));
      }
    }
    if (checkup_.inputs.size() == before)
      throw Error(folder, "", "the folder holds no file of a known format",
                  "Give a log, an engine, a model or a DeepStream config");
  }

  void take(const Input& input, bool in_folder) {
    if (take_engine(input) || take_model(input) || take_impostor(input, in_folder)) return;
    // Some servers log in JSON.
    if (input.is_text() &&
        (json_head(input).empty() || recognise(input) == nullptr || recognise(input)->name == "text")) {
      take_text(input, in_folder);
    } else {
      keep(read_input(input, {}));
    }
  }

  Checkup finish() {
    std::vector<Finding>& findings = checkup_.findings;
    add_measured_findings();
    // A file says more of itself than a log does, but only the log knows how grave it was, and what came
    // first.
    std::vector<Finding> logged = diagnose_logs(logs_);
    for (Finding& finding : logged) {
      const auto own = std::find_if(findings.begin(), findings.end(),
                                    [&finding](const Finding& other) { return other.id == finding.id; });
      if (!plugin_library_.empty())
        finding.command = replace_all(finding.command, kPluginPlaceholder, shell_quote(plugin_library_));
      if (own == findings.end()) continue;
      own->evidence.insert(own->evidence.end(), finding.evidence.begin(), finding.evidence.end());
      own->severity = std::min(own->severity, finding.severity);
      if (own->command.empty()) own->command = finding.command;
      finding = std::move(*own);
      findings.erase(own);
    }
    findings.insert(findings.begin(), std::make_move_iterator(logged.begin()),
                    std::make_move_iterator(logged.end()));
    rank_findings(findings);
    for (std::string& warning : checkup_.warnings) warning = without_secrets(warning);
    return std::move(checkup_);
  }

 private:
  void note(const Input& input, std::string_view format, const std::vector<Finding>& findings) {
    checkup_.inputs.push_back({input.name(), std::string(format)});
    for (std::string& warning : input.warnings()) checkup_.warnings.push_back(std::move(warning));
    add(findings);
  }

  void add(const std::vector<Finding>& findings) {
    checkup_.findings.insert(checkup_.findings.end(), findings.begin(), findings.end());
  }

  bool take_engine(const Input& input) {
    const std::optional<EngineHeader> engine = read_engine_header(input);
    if (!engine) return false;
    checkup_.engines.push_back(*engine);
    note(input, "engine", check_engine(*engine, options_.tensorrt));
    return true;
  }

  bool take_model(const Input& input) {
    if (const std::optional<LegacyModel> model = read_legacy_model(input)) {
      note(input, model->caffe ? "caffe" : "uff", {check_legacy_model(*model)});
      return true;
    }
    if (input.is_text() || !kOnnxModel.recognise(input) || is_named_as_engine(input.name())) return false;
    try {
      Evidence file = read_input(input, {});
      model_ = file;
      keep(std::move(file));
    } catch (const Error& error) {
      note(input, "onnx",
           {{.id = "unreadable-onnx",
             .severity = Severity::kError,
             .message = "The ONNX model is cut short or damaged, so no parser can read it.",
             .evidence = {error.what()},
             .fix = "Copy or export it again."}});
      return true;
    }
    add(check_model(*model_->model, {options_.tensorrt, options_.dla, input.name()}));
    return true;
  }

  // Only its name can say what a file with no engine or model in it was meant to be.
  bool take_impostor(const Input& input, bool in_folder, bool meant_as_engine = false) {
    const bool as_model = !meant_as_engine && input.name().ends_with(".onnx");
    const bool as_engine = meant_as_engine || is_named_as_engine(input.name());
    const Impostor* impostor = recognise_impostor(input);
    if (!as_model && !as_engine) {
      if (in_folder || impostor == nullptr || impostor->format != "git-lfs-pointer") return false;
    } else if (impostor == nullptr) {
      const Impostor* as_other = kOnnxModel.recognise(input) ? &kOnnxAsEngine : &kUnknownAsEngine;
      impostor = as_model ? &kUnknownAsModel : as_other;
    }
    note(input, impostor->format, {check_impostor(input.name(), *impostor, as_model)});
    return true;
  }

  void take_config(const Input& input) {
    const DeepStreamConfig config = read_deepstream_config(input);
    note(input, "deepstream-config", check_deepstream(config));
    for (const InferenceElement& element : config.elements) {
      if (!element.enabled) continue;
      const ConfigSetting* library = element.find("custom-lib-path");
      if (library != nullptr && plugin_library_.empty()) plugin_library_ = library->path;
      const ConfigSetting* engine = element.find("model-engine-file");
      if (engine == nullptr || !engine->exists) continue;
      const Input engine_file = Input::open(engine->path);
      if (!take_engine(engine_file)) take_impostor(engine_file, false, true);
    }
  }

  void take_text(const Input& input, bool in_folder) {
    if (is_deepstream_config(input)) {
      take_config(input);
      return;
    }
    Evidence file = read_text(input);
    if (file.log || holds_measurements(file) || file.file.format != "text") {
      keep(std::move(file));
    } else if (!in_folder) {
      file.warnings.push_back(
          formatted("{}: nothing in it is known as the output of TensorRT or its hosts. If it is a log, keep "
                    "standard error too (2>&1)",
                    input.name()));
      keep(std::move(file));
    }
  }

  // A table that cannot be read must not hide the failure printed beside it.
  static Evidence read_text(const Input& input) {
    Evidence scanned;
    scanned.file = {input.name(), "text"};
    scan_log(input, scanned);
    const bool huge = scanned.log && input.stored_size() > kHugeLogBytes;
    scanned.warnings = input.warnings();
    if (huge && !mentions_times(*scanned.log)) return scanned;
    try {
      Evidence file = read_input(huge ? ends_of_log(input) : input, {});
      // Another tool's report may quote its program's output, whose errors are not the report's.
      if (file.log) file.log = scanned.log;
      return file;
    } catch (const Error& error) {
      if (!scanned.log) throw;
      scanned.warnings.emplace_back(error.what());
      return scanned;
    }
  }

  void keep(Evidence file) {
    checkup_.inputs.push_back(file.file);
    checkup_.warnings.insert(checkup_.warnings.end(), file.warnings.begin(), file.warnings.end());
    if (file.log) {
      logs_.emplace_back().file = file.file;
      logs_.back().run = file.run;
      logs_.back().log = std::exchange(file.log, nullptr);
    }
    if (holds_measurements(file) || file.file.format.starts_with("trex"))
      measured_.push_back(std::move(file));
  }

  // Files of one run say most together. Those of different runs are refused, and are then taken one by one.
  void add_measured_findings() {
    if (std::none_of(measured_.begin(), measured_.end(), holds_measurements)) return;
    std::vector<Evidence> together = measured_;
    if (model_) together.push_back(*model_);
    const bool alone = together.size() == 1;
    if (try_analysis(std::move(together)) || alone) return;
    for (Evidence& file : measured_) {
      if (holds_measurements(file)) try_analysis({std::move(file)});
    }
  }

  bool try_analysis(std::vector<Evidence> files) {
    try {
      add(analyze(std::move(files), {}).findings);
      return true;
    } catch (const Error& error) {
      checkup_.warnings.emplace_back(error.what());
      return false;
    }
  }

  const ExamineOptions& options_;
  Checkup checkup_;
  std::vector<Evidence> logs_, measured_;
  std::optional<Evidence> model_;
  std::string plugin_library_;
};

}  // namespace

Checkup examine_files(const std::vector<std::string>& paths, const ExamineOptions& options) {
  const std::string& version = options.tensorrt;
  if (!version.empty() && !equals_nocase(version, "rtx") && !all_digits(replace_all(version, ".", ""))) {
    throw Error(formatted("{} is not a version of TensorRT. Give one such as 8.6 or 10.3.0, or rtx.",
                          quoted_name(version)));
  }
  Examination examination(options);
  for (const std::string& path : paths) {
    if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored)) {
      examination.take_folder(path);
    } else {
      examination.take(Input::open(path), false);
    }
  }
  return examination.finish();
}

}  // namespace layerscope
