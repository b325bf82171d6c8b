#include "analyze/analyze.hpp"
#include "analyze/diff/diff.hpp"
#include "analyze/doctor/check_files.hpp"
#include "analyze/doctor/check_machine.hpp"
#include "analyze/load/load.hpp"
#include "api/api.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/machine/machine.hpp"
#include "measure/record/find_cupti.hpp"
#include "measure/remote/remote.hpp"
#include "read/formats.hpp"
#include "read/secrets.hpp"

namespace layerscope {

Profile load(LoadRequest request) {
  if (request.paths.empty() && request.contents.empty())
    throw Error("no file was given. Name one, or give - to read standard input.");
  std::vector<Evidence> files = read_paths(request.paths, request.options);
  for (std::string& content : request.contents)
    files.push_back(read_input(Input::from_bytes("bytes", std::move(content)), request.options));
  Profile profile = analyze(std::move(files), request.options);
  if (!request.allow_failure || !failed_before_timing(profile)) require_layers(profile);
  return profile;
}

bool failed_before_timing(const Profile& profile) {
  return !profile.total_ms && !profile.trace && !profile.frame && !profile.load &&
         has_error(profile.findings);
}

Diff compare(const std::vector<const Profile*>& runs, std::optional<double> fail_above, bool allow_unlike) {
  Diff diff = diff_profiles(runs);
  if (fail_above) apply_gate(diff, *fail_above, allow_unlike);
  return diff;
}

BudgetCheck check(const Profile& profile, const Budgets& budgets) { return check_budgets(profile, budgets); }

RunResult run(const RunRequest& request) {
  return request.host.empty() ? run_model(request) : remote::run(request);
}

RecordResult record(const RecordRequest& request) {
  return request.host.empty() ? record_program(request) : remote::record(request);
}

void serve(const std::string& folder) { remote::serve(folder); }

TrialResult accuracy(const TrialRequest& request) {
  return request.run.host.empty() ? check_accuracy(request) : remote::try_model(request, false);
}

TrialResult tune(const TrialRequest& request) {
  return request.run.host.empty() || request.dry_run ? tune_model(request) : remote::try_model(request, true);
}

bool is_inaccurate(const TrialRecord& record) {
  if (!record.tuning) return record.accuracy && !record.accuracy->passed();
  return !record.tuning->best && !record.tuning->is_plan();
}

Checkup diagnose(const std::vector<std::string>& paths, const DoctorOptions& options) {
  const std::string& version = options.tensorrt;
  if (!version.empty() && !equals_nocase(version, "rtx") && !all_digits(replace_all(version, ".", ""))) {
    throw Error(formatted("{} is not a version of TensorRT. Give one such as 8.6 or 10.3.0, or rtx.",
                          quoted_name(version)));
  }
  Checkup checkup;
  if (paths.empty()) {
    checkup.findings = check_machine(checkup.machine.emplace(probe_machine()), how_to_install_cupti());
  } else {
    checkup = check_files(read_paths(paths, {.diagnosing = true}), options);
  }
  for (std::string& warning : checkup.warnings) warning = without_secrets(warning);
  return checkup;
}

}  // namespace layerscope
