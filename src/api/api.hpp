#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/record/record.hpp"
#include "measure/run/run.hpp"
#include "measure/trial/request.hpp"
#include "model/budget_check.hpp"
#include "model/checkup.hpp"
#include "model/diff.hpp"
#include "model/options.hpp"
#include "model/profile.hpp"

// The verbs that the command and Python both call. Each throws `Error` for what the user can fix.
// api/views.hpp turns the results into text.
namespace layerscope {

struct LoadRequest {
  std::vector<std::string> paths;
  Options options{};
  std::vector<std::string> contents{};  // of files that are only in memory
  bool allow_failure = false;           // a failed run's log gives a profile with only its findings
};

// Throws, saying what to give, when the files hold no layers.
Profile load(LoadRequest request);
bool failed_before_timing(const Profile& profile);

Diff compare(const std::vector<const Profile*>& runs, std::optional<double> fail_above,
             bool allow_unlike = false);

// Logs, engines, models, configs, profiles and traces, in any mix. With no paths, it is about this machine.
Checkup diagnose(const std::vector<std::string>& paths, const DoctorOptions& options);

// Throws if the run lacks a figure that is asked for.
BudgetCheck check(const Profile& profile, const Budgets& budgets);

// Each of the four verbs that measure does so on its request's host, if it has one.
RunResult run(const RunRequest& request);
RecordResult record(const RecordRequest& request);
void serve(const std::string& folder);  // what that host runs
// Each builds engines of an ONNX model, and saves a folder.
TrialResult accuracy(const TrialRequest& request);
TrialResult tune(const TrialRequest& request);
// Whether the engine that was asked for, or the best one, failed its check.
bool is_inaccurate(const TrialRecord& record);

// One offline page. With a baseline it also has the diff from that run to this one.
std::string report_html(const Profile& profile, const Profile* baseline);
std::size_t save_report(const Profile& profile, const Profile* baseline,
                        const std::string& path);  // its size

enum class ExportFormat : std::uint8_t { kPerfetto, kTrex, kDot, kSvg };
template <>
inline constexpr std::array kNamesOf<ExportFormat>{"perfetto", "trex", "dot", "svg"};

// Writes the export, and returns any warnings about it.
std::vector<std::string> export_profile(const Profile& profile, ExportFormat format, const std::string& path);

}  // namespace layerscope
