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
#include "measure/machine/board_watch.hpp"

namespace layerscope {
namespace embedded {
std::string_view driver_archive();
}

namespace {

constexpr std::string_view kDriverArchive = ".driver.zip", kRequestFile = ".request.json";

// Follows one child through its events.
class StepWatcher {
 public:
  explicit StepWatcher(bool announces) : announces_(announces) {}

  void receive(std::string_view line) {
    const std::string_view kind = before(line, " ");
    const std::string text(after(line, " "));
    if (kind == "stage" || kind == "long-stage") {
      stage_ = text;
      share_ = 0;
      bar_.emplace(text);
      if (announces_ && kind == "long-stage") write_stderr(printable(text) + "\n");
    } else if (kind == "progress") {
      share_ = std::max(share_, parse_number(text).value_or(0) / 100);
    } else if (kind == "reply") {
      reply_ = std::make_shared<JsonDocument>(text);
    } else if (const auto verdict = value_named<SelfTestCheck::Verdict>(kind)) {
      checks_.push_back({*verdict, text});
    }
    if (bar_) bar_->update(share_);
  }

  // What the child said counts before how it ended: TensorRT and plugins may crash while unloading.
  [[nodiscard]] RunOutcome outcome(const ProcessEnd& end, const std::string& python) const {
    using enum RunOutcome::Kind;
    const Json reply = reply_ ? reply_->root() : Json();
    const auto said = value_named<RunOutcome::Kind>(reply["outcome"].view());
    RunOutcome outcome{said.value_or(kFailed), reply["message"].text(), checks_, reply["warnings"].texts()};
    if (!said && stage_.empty()) {
      outcome.kind = kUnfitPython;
      outcome.message =
          formatted("{} {} before it could start (Python 3.6 or later is needed)", python, end.describe());
    } else if (outcome.kind == kOwnFault) {
      outcome.message = formatted(
          "Layerscope's own code failed while {} ({}). That is a bug of ours, and no fault of "
          "your model or of TensorRT: please report it with the log",
          activity(), outcome.message);
    } else if (outcome.kind == kFailed) {
      const bool exited = said || end.kind == ProcessEnd::Kind::kExited;
      outcome.message = formatted("TensorRT {} while {}", exited ? "failed" : end.describe(), activity());
      if (!exited && end.kind == ProcessEnd::Kind::kHung)
        outcome.message += ". If it is only slow, raise --timeout";
    }
    return outcome;
  }

  [[nodiscard]] const std::shared_ptr<JsonDocument>& reply() const { return reply_; }

 private:
  [[nodiscard]] std::string activity() const {
    return stage_.empty() ? "starting" : to_lower(stage_.front()) + stage_.substr(1);
  }

  bool announces_;
  std::string stage_;
  double share_ = 0;
  std::optional<Progress> bar_;
  std::shared_ptr<JsonDocument> reply_;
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

Driver::Driver(const RunJob& job, const WorkFolder& folder)
    : job_(job),
      folder_(folder),
      pythons_(job.python.empty() ? likely_pythons(job.calling_python)
                                  : std::vector{find_program(job.python)}) {
  if (!job.python.empty() && pythons_.front().empty())
    throw Error(job.python, "", "no such program", "Give --python an interpreter that can import tensorrt");
  write_file(folder.file(kDriverArchive), embedded::driver_archive());
}

Driver::RawReply Driver::exchange(const Step& step) {
  RawReply lack{{RunOutcome::Kind::kUnfitPython, "there is no python3"}};
  std::vector<std::string> reasons;
  while (!pythons_.empty()) {
    RawReply reply = start(step, folder_.file(run_files::kLog), {});
    if (!reply.lacks_python()) return reply;
    reasons.push_back(reply.message);
    lack.kind = std::max(lack.kind, reply.kind);
    lack.message = join(reasons, "; ");
    folder_.remove(run_files::kLog);  // another interpreter, or trtexec, starts afresh
    pythons_.erase(pythons_.begin());
  }
  return lack;
}

RunOutcome Driver::attempt(std::string_view step, const Environment& environment) {
  const std::string log = formatted("{}/{}.log", run_files::kFailed, step);
  RunOutcome outcome = start({step}, folder_.file(log), environment);
  if (outcome.done()) folder_.remove(log);
  return outcome;
}

std::vector<std::string> Driver::command_for(const Step& step, int events) const {
  JsonWriter json;
  json.begin_object();
  write_job(json, job_, folder_.path());
  json.key("request").begin_object();
  if (step.write_request) step.write_request(json);
  json.end_object();
  json.end_object();
  write_file(folder_.file(kRequestFile), json.take());
  return {python(),
          "-u",
          folder_.file(kDriverArchive),
          std::string(step.name),
          folder_.file(kRequestFile),
          std::to_string(events)};
}

Driver::RawReply Driver::start(const Step& step, const std::string& log_path,
                               const Environment& environment) {
  StepWatcher watcher(!job_.is_quiet);
  std::optional<BoardWatch> board;
  if (is_one_of(step.name, "latency under_load generate")) board.emplace();
  const ProcessEnd end = run_process({
      .command = command_for(step, kEventDescriptor),
      .environment = environment,
      .log_path = log_path,
      .silence_limit_s = job_.silence_limit_s(step.name == "build"),
      .hang_signal = SIGUSR1,
      .deadline = step.deadline,
      .on_event = [&](std::string_view line) { watcher.receive(line); },
  });
  if (board && end.succeeded()) board->save_in(folder_.path());
  return {watcher.outcome(end, python()), watcher.reply()};
}

RunOutcome lack_of_bindings(const RunOutcome& why, bool trtexec_would_do, const WorkFolder& folder) {
  write_file(folder.file(run_files::kLog), why.message + "\n");
  // Bindings that are there but do not load are a failure with a cause of its own.
  return {
      why.kind == RunOutcome::Kind::kBrokenBindings ? RunOutcome::Kind::kFailed : RunOutcome::Kind::kRefused,
      formatted(
          "no TensorRT to run with: {}{}. Install it (pip install tensorrt, or on Jetson sudo apt install "
          "python3-libnvinfer), or point --python{} at it",
          why.message, trtexec_would_do ? "; there is no trtexec" : "",
          trtexec_would_do ? " or --trtexec" : "")};
}

}  // namespace layerscope
