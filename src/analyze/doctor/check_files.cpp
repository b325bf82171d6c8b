#include "analyze/doctor/check_files.hpp"

#include <algorithm>
#include <functional>

#include "analyze/analyze.hpp"
#include "analyze/doctor/diagnose_logs.hpp"
#include "analyze/doctor/file_checks.hpp"
#include "analyze/doctor/user_command.hpp"
#include "analyze/model/check_model.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

std::vector<Finding> check_alone(const Evidence& file, const DoctorOptions& options) {
  if (file.engine) return check_engine(*file.engine, options.tensorrt);
  if (file.legacy_model) return {check_legacy_model(*file.legacy_model)};
  if (file.wrong) return {check_wrong_file(file.file.path, *file.wrong)};
  if (file.config) return check_deepstream(*file.config);
  if (file.model) return check_model(*file.model, options, file.file.path);
  return {};
}

bool add_analysis(std::vector<Evidence> files, Checkup& checkup) {
  try {
    const std::vector<Finding> findings = analyze(std::move(files), {}).findings;
    extend(checkup.findings, findings);
    return true;
  } catch (const Error& error) {
    checkup.warnings.emplace_back(error.what());
    return false;
  }
}

// Files of one run say most together. Those of different runs are refused, and are then taken one by one.
void add_measured_findings(std::vector<Evidence> files, Checkup& checkup) {
  const auto last_model =
      std::find_if(files.rbegin(), files.rend(), [](const Evidence& file) { return file.model; });
  const std::shared_ptr<SourceGraph> model = last_model == files.rend() ? nullptr : last_model->model;
  std::erase_if(files, [&](const Evidence& file) {
    return !file.has_measurements() && !file.file.format.starts_with("trex") &&
           (!model || file.model != model);
  });
  for (Evidence& file : files) file.log = nullptr;
  if (std::ranges::none_of(files, std::mem_fn(&Evidence::has_measurements))) return;
  if (add_analysis(files, checkup) || files.size() == 1) return;
  for (Evidence& file : files) {
    if (file.has_measurements()) add_analysis({std::move(file)}, checkup);
  }
}

std::string plugin_library_in(const std::vector<Evidence>& files) {
  for (const Evidence& file : files) {
    if (!file.config) continue;
    for (const InferenceElement& element : file.config->elements) {
      const ConfigSetting* library = element.find("custom-lib-path");
      if (element.enabled && library != nullptr) return library->path;
    }
  }
  return {};
}

// A file says more of itself than a log does, but only the log knows how grave it was, and what came first.
void put_first(std::vector<Finding> logged, std::vector<Finding>& findings) {
  for (Finding& finding : logged) {
    const auto own =
        std::ranges::find_if(findings, [&](const Finding& other) { return other.id == finding.id; });
    if (own == findings.end()) continue;
    extend(own->evidence, finding.evidence);
    own->severity = std::min(own->severity, finding.severity);
    if (own->command.empty()) own->command = finding.command;
    finding = std::move(*own);
    findings.erase(own);
  }
  findings.insert(findings.begin(), logged.begin(), logged.end());
}

}  // namespace

Checkup check_files(std::vector<Evidence> files, const DoctorOptions& options) {
  Checkup checkup;
  std::vector<Evidence> logs;
  for (const Evidence& file : files) {
    checkup.inputs.push_back(file.file);
    extend(checkup.warnings, file.warnings);
    checkup.unread = checkup.unread || file.unread;
    if (file.engine) checkup.engines.push_back(*file.engine);
    if (file.log) logs.push_back({.file = file.file, .run = file.run, .log = file.log});
    for (Finding& finding : check_alone(file, options)) checkup.findings.push_back(std::move(finding));
  }
  std::vector<Finding> logged = diagnose_logs(logs);
  if (const std::string library = plugin_library_in(files); !library.empty()) {
    for (Finding& finding : logged)
      finding.command = replace_all(finding.command, kPluginPlaceholder, shell_quote(library));
  }
  add_measured_findings(std::move(files), checkup);
  put_first(std::move(logged), checkup.findings);
  rank_findings(checkup.findings);
  return checkup;
}

}  // namespace layerscope
