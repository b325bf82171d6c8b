#include "analyze/doctor/diagnose_logs.hpp"

#include <algorithm>
#include <utility>

#include <tuple>
#include "analyze/doctor/advice.hpp"
#include "analyze/doctor/user_command.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/hosts.hpp"

namespace layerscope {
namespace {

struct Tally {
  Finding finding;
  std::int64_t count = 0;
  bool only_consequences = false;  // its file shows that a run failed, and not why
};

std::string model_of(const LogRun& run) {
  const UserCommand command(run.command);
  return command.has("--onnx") ? command.value("--onnx") : command.value("--loadEngine");
}

// A terminal's history often holds a failure and then its cure.
bool is_cured_later(const std::vector<LogRun>& runs, std::size_t index) {
  const std::string model = model_of(runs[index]);
  return !model.empty() && std::any_of(runs.begin() + static_cast<std::ptrdiff_t>(index) + 1, runs.end(),
                                       [&model](const LogRun& later) {
                                         return later.outcome == LogRun::Outcome::kPassed &&
                                                model_of(later) == model;
                                       });
}

// What is known of one run of the file: its own command and release, and the file's GPU.
RunFacts facts_of(const Evidence& file, const LogRun& run) {
  RunFacts facts = file.log->runs.size() == 1 ? file.run : RunFacts{.gpu = file.run.gpu};
  if (!run.command.empty()) facts.command = join(run.command, " ");
  if (!run.tensorrt.empty()) facts.tensorrt = run.tensorrt;
  facts.host = tensorrt::host_of_program(UserCommand(run.command).program());
  // Another program's command is no trtexec's, whatever its logger looks like.
  if (facts.host == Host::kUnknown)
    facts.host = file.log->host == Host::kTrtexec && !run.command.empty() ? Host::kProgram : file.log->host;
  return facts;
}

// The one file that shows a command failing, and not why.
const Evidence* output_of_failure(const std::vector<Evidence>& files) {
  const auto is_output = [](const Evidence& file) {
    if (!file.log || file.log->runs.size() != 1 || file.log->runs[0].command.empty()) return false;
    const std::vector<Verdict> verdicts = judge_run(file.log->runs[0]);
    return !verdicts.empty() && verdicts.front().topic == "unknown-cause";
  };
  if (std::ranges::count_if(files, is_output) != 1) return nullptr;
  return &*std::ranges::find_if(files, is_output);
}

// Old releases of trtexec warn from 1%.
bool is_harmless_variation(const Verdict& verdict) {
  return verdict.topic == "unstable-timing" &&
         parse_number(verdict.value("variation")).value_or(100) <= 100 * kUnstableVariation;
}

// The output and the error output of one run may come as two files, and only one holds the cause.
void put_unknown_causes_last(std::vector<Tally>& tallies) {
  const auto is_known_error = [](const Tally& tally) {
    return tally.finding.severity == Severity::kError && tally.finding.id != topic::kUnknownError;
  };
  if (std::ranges::none_of(tallies, is_known_error)) return;
  std::erase_if(tallies, [](const Tally& tally) { return tally.only_consequences; });
  std::stable_partition(tallies.begin(), tallies.end(),
                        [](const Tally& tally) { return tally.finding.id != topic::kUnknownError; });
}

void tally_finding(Tally added, std::vector<Tally>& tallies) {
  const auto known = std::ranges::find_if(
      tallies, [&added](const Tally& tally) { return tally.finding.id == added.finding.id; });
  if (known == tallies.end()) {
    tallies.push_back(std::move(added));
  } else if (added.finding.severity < known->finding.severity) {
    added.count += known->count;
    tallies.erase(known);
    tallies.push_back(std::move(added));
  } else {
    known->count += added.count;
  }
}

}  // namespace

std::vector<Finding> diagnose_logs(const std::vector<Evidence>& files) {
  std::vector<Tally> tallies;
  const Evidence* const bare_failure = output_of_failure(files);
  for (const Evidence& file : files) {
    if (!file.log) continue;
    const std::vector<LogRun>& runs = file.log->runs;
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const bool cured = is_cured_later(runs, index);
      // Error output alone has no banner, so it takes the command from the output beside it.
      const Evidence* output = runs.size() == 1 && runs[0].command.empty() ? bare_failure : nullptr;
      LogRun run = runs[index];
      if (output != nullptr)
        std::tie(run.command, run.tensorrt) =
            std::tie(output->log->runs[0].command, output->log->runs[0].tensorrt);
      const RunFacts facts = facts_of(output != nullptr ? *output : file, run);
      for (const Verdict& verdict : judge_run(run)) {
        if (is_harmless_variation(verdict)) continue;
        Finding finding = explain_verdict(verdict, run, facts, files.size() > 1 ? file.file.path : "");
        if (cured && finding.severity == Severity::kError) {
          finding.severity = Severity::kWarning;
          finding.message += " A later run of the same model passed.";
        }
        tally_finding(
            {std::move(finding), verdict.count, verdict.topic == "unknown-cause" && runs.size() == 1},
            tallies);
      }
    }
  }
  put_unknown_causes_last(tallies);
  std::vector<Finding> findings;
  for (Tally& tally : tallies) {
    if (tally.count > static_cast<std::int64_t>(tally.finding.evidence.size())) {
      tally.finding.message += formatted(" {} such lines in all.", format_count(tally.count));
    }
    findings.push_back(std::move(tally.finding));
  }
  std::ranges::stable_sort(findings,
                           [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  return findings;
}

}  // namespace layerscope
