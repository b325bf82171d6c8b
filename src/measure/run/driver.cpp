#include "measure/run/driver.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace embedded {
std::string_view driver_archive();
}

namespace {

constexpr std::string_view kDriverArchive = ".driver.zip", kJobFile = ".job.json";

// Follows one child through its events.
class StepWatcher {
 public:
  explicit StepWatcher(bool announces) : announces_(announces) {}

  void receive(std::string_view line) {
    const std::string_view kind = before(line, " ");
    const std::string text(after(line, " "));
    if (kind == "stage") {
      stage_ = text;
      share_ = 0;
      bar_.emplace(text);
      if (announces_ &&
          (text.starts_with("Building") || text.starts_with("Measuring") || text.starts_with("Timing"))) {
        write_stderr(printable(text) + "\n");
      }
    } else if (kind == "progress") {
      share_ = std::max(share_, parse_number(text).value_or(0) / 100);
    } else if (kind == "done") {
      ending_ = RunOutcome::Kind::kDone;
    } else if (kind == "no-bindings") {
      ending_ = RunOutcome::Kind::kNoBindings;
      reason_ = text;
    } else if (kind == "refused") {
      ending_ = RunOutcome::Kind::kRefused;
      reason_ = text;
    } else if (kind == "own-fault") {
      ending_ = RunOutcome::Kind::kOwnFault;
      reason_ = formatted(
          "Layerscope's own code failed while {} ({}). That is a bug of ours, and no fault of "
          "your model or of TensorRT: please report it with the log",
          activity(), text);
    } else if (const auto verdict = value_named<SelfTestCheck::Verdict>(kind)) {
      checks_.push_back({*verdict, text});
    }
    if (bar_) bar_->update(share_);
  }

  // What the child said counts before how it ended: TensorRT and plugins may crash while unloading.
  [[nodiscard]] RunOutcome outcome(const ProcessEnd& end, const std::string& python) const {
    if (ending_) return {*ending_, reason_, checks_};
    if (stage_.empty()) {
      return {
          RunOutcome::Kind::kNoBindings,
          formatted("{} {} before it could start (Python 3.6 or later is needed)", python, end.describe())};
    }
    const bool exited = end.kind == ProcessEnd::Kind::kExited;
    std::string message = formatted("TensorRT {} while {}", exited ? "failed" : end.describe(), activity());
    if (end.kind == ProcessEnd::Kind::kHung) message += ". If it is only slow, raise --timeout";
    return {RunOutcome::Kind::kFailed, message, checks_};
  }

 private:
  [[nodiscard]] std::string activity() const {
    return stage_.empty() ? "starting" : to_lower(stage_.front()) + stage_.substr(1);
  }

  bool announces_;
  std::string stage_, reason_;
  double share_ = 0;
  std::optional<Progress> bar_;
  std::optional<RunOutcome::Kind> ending_;
  std::vector<SelfTestCheck> checks_;
};

}  // namespace

std::vector<std::string> likely_pythons(const std::string& first) {
  std::error_code ignored;
  const std::filesystem::path own_folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  std::vector<std::string> found;
  for (const std::string& name : {first.empty() ? (own_folder / "python3").string() : first,
                                  std::string("python3"), std::string("/usr/bin/python3")}) {
    std::string path = find_program(name);
    if (!path.empty() && !is_among(found, path)) {
      found.push_back(std::move(path));
    }
  }
  return found;
}

Driver::Driver(const RunJob& job, const RunFolder& folder)
    : job_(job),
      folder_(folder),
      pythons_(job.python.empty() ? likely_pythons(job.calling_python)
                                  : std::vector{find_program(job.python)}) {
  if (!job.python.empty() && pythons_.front().empty())
    throw Error(job.python, "", "no such program", "Give --python an interpreter that can import tensorrt");
  write_file(folder.work_file(kDriverArchive), embedded::driver_archive());
}

RunOutcome Driver::run(std::string_view step) {
  RunOutcome outcome{RunOutcome::Kind::kNoBindings, "there is no python3"};
  std::vector<std::string> reasons;
  const std::string log = folder_.work_file(run_files::kLog);
  while (!pythons_.empty()) {
    outcome = start(step, log, {});
    if (outcome.kind != RunOutcome::Kind::kNoBindings) return outcome;
    reasons.push_back(outcome.message);
    outcome.message = join(reasons, "; ");
    std::error_code ignored;
    std::filesystem::remove(log, ignored);  // another interpreter, or trtexec, starts afresh
    pythons_.erase(pythons_.begin());
  }
  return outcome;
}

RunOutcome Driver::attempt(std::string_view step, const Environment& environment) {
  const std::string log = folder_.work_file(formatted("{}/{}.log", run_files::kFailed, step));
  RunOutcome outcome = start(step, log, environment);
  if (std::error_code ignored; outcome.done()) std::filesystem::remove(log, ignored);
  return outcome;
}

std::vector<std::string> Driver::command_for(std::string_view step, int events) const {
  write_file(folder_.work_file(kJobFile), job_json(job_, folder_.work()));
  return {python(),
          "-u",
          folder_.work_file(kDriverArchive),
          std::string(step),
          folder_.work_file(kJobFile),
          std::to_string(events)};
}

RunOutcome Driver::start(std::string_view step, const std::string& log_path, const Environment& environment) {
  StepWatcher watcher(!job_.task);
  const ProcessEnd end = run_process({
      .command = command_for(step, kEventDescriptor),
      .environment = environment,
      .log_path = log_path,
      .silence_limit_s = job_.silence_limit_s(step == "build"),
      .hang_signal = SIGUSR1,
      .deadline = job_.deadline,
      .on_event = [&](std::string_view line) { watcher.receive(line); },
  });
  return watcher.outcome(end, python());
}

}  // namespace layerscope
