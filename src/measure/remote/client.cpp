// The side of `--on` that runs on the user's own machine.
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/system.hpp"
#include "base/temp_file.hpp"
#include "measure/remote/connection.hpp"
#include "measure/remote/remote.hpp"
#include "measure/remote/results.hpp"
#include "measure/remote/sent_paths.hpp"
#include "measure/run/folder.hpp"
#include "measure/trial/resume.hpp"
#include "read/formats.hpp"

namespace layerscope::remote {
namespace {

namespace fs = std::filesystem;

std::string folder_name_for(const std::string& text) {
  return formatted("{:016x}", std::hash<std::string>()(text));
}

std::string this_client() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return folder_name_for(formatted("{} {}", name.data(), getuid()));
}

// One request on a host, from connecting to the last file.
class Visit {
 public:
  Visit(const std::string& host, const std::string& output)
      : host_(host), output_(output), connection_(host) {
    connection_.start_server();
    link().send(
        {"hello",
         {{"client", {this_client()}}, {"result", {folder_name_for(fs::canonical(output).string())}}}});
    const Message ready = link().expect("ready");
    mirror_ = ready.text("mirror");
    results_ = ready.text("results");
  }

  [[nodiscard]] const std::string& mirror() const { return mirror_; }

  // Its results are left in `staging`. The first Ctrl-C is passed on, and the second gives up.
  Message carry_out(Message request, const SentPaths& sent, const std::string& staging) {
    request.fields["folders"] = sent.folders();
    if (isatty(STDERR_FILENO) != 0) request.fields["has_terminal"] = {"1"};
    link().send(request);
    send_files(link(), sent.files(), "Sending");
    write_stderr(formatted("Running on {}\n", printable(host_)));
    Message answer = await_answer();
    receive_files(link(), staging, output_, "Fetching");
    add_links(link().expect("links"), sent.files(), staging);
    return answer;
  }

  // Only now may the host drop its copy. It throws what the work threw.
  void finish(const Message& answer) {
    try {
      link().send({"delivered"});
      link().expect("bye");
    } catch (const LinkLost&) {  // NOLINT(bugprone-empty-catch): the results are here
    }
    if (answer.kind == "failed")
      throw Error(formatted("on {}: {}", host_, with_own_paths(answer.text("text"))));
    if (answer.kind == "result") return;
    if (signal_ != 0) throw Interrupted(signal_);
    throw Error(formatted(
        "the work on {} ended without a result. It may have been killed for lack of memory.", host_));
  }

  [[nodiscard]] std::string with_own_paths(std::string_view text) const {
    return replace_all(replace_all(text, results_, output_), mirror_ + "/", "/");
  }

 private:
  Link& link() { return connection_.link(); }

  Message await_answer() {
    for (;;) {
      try {
        const Message message = link().receive();
        const std::string bytes = message.text(message.kind == "ended" ? "answer" : "bytes");
        if (std::string_view rest = bytes; message.kind == "ended") return decode(rest).value_or(Message{});
        message.kind == "out" ? write_all(STDOUT_FILENO, bytes)
                              : write_all(STDERR_FILENO, with_own_paths(bytes));
      } catch (const Interrupted& interrupted) {
        if (std::exchange(signal_, interrupted.signal) != 0) throw;
        write_stderr(formatted("\nStopping the work on {}\n", printable(host_)));
        link().send({"stop"});
      }
    }
  }

  // They may lead only to what was sent. No link is made inside another, which would put it anywhere.
  static void add_links(const Message& links, const Files& sent, const fs::path& staging) {
    const std::vector<std::string> paths = links.texts("paths"), targets = links.texts("targets");
    for (std::size_t at = 0; at < std::min(paths.size(), targets.size()); ++at) {
      const auto below = sent.lower_bound(targets[at] + "/");
      const bool was_sent =
          sent.contains(targets[at]) || (below != sent.end() && below->first.starts_with(targets[at] + "/"));
      const fs::path place = fs::canonical(staging) / paths[at];
      std::error_code error;
      if (was_sent && is_plain_path(paths[at]) &&
          fs::canonical(place.parent_path(), error) == place.parent_path())
        fs::create_symlink("/" + targets[at], place, error);
    }
  }

  std::string host_, output_, mirror_, results_;
  Connection connection_;
  int signal_ = 0;
};

// The saved facts name the model, in the commands that the advice gives.
void keep_with_own_paths(const Visit& visit, const WorkFolder& work, const RunFolder& folder) {
  if (work.has(run_files::kFacts))
    write_file(work.file(run_files::kFacts),
               replace_all(work.text_of(run_files::kFacts), visit.mirror() + "/", "/"));
  folder.keep(work);
}

void keep_trials(const Visit& visit, const WorkFolder& staging, const RunFolder& folder) {
  std::error_code ignored;
  for (const auto& trial : fs::directory_iterator(staging.file(run_files::kTrials), ignored)) {
    const std::string id = trial.path().filename().string();
    if (!all_digits(id) || !fs::is_directory(trial.symlink_status(ignored))) continue;
    const WorkFolder work(folder.path());
    work.share_files_of(trial.path().string());
    keep_with_own_paths(visit, work,
                        RunFolder(formatted("{}/{}/{}", folder.path(), run_files::kTrials, id), "", {}));
  }
}

RunResult measure_there(TrialRequest request, const std::string& verb) {
  const std::string host = std::exchange(request.run.host, "");
  SentPaths listed("");
  TrialRequest copy = request;
  listed.move(copy);
  std::vector<std::string> inputs;
  for (const auto& [path, source] : listed.files()) inputs.push_back(source.string());
  const RunFolder folder(request.run.output, request.run.model, inputs);
  const WorkFolder staging(folder.path());
  try {
    Visit visit(host, folder.path());
    SentPaths sent(visit.mirror());
    sent.move(request);
    Message message{"request",
                    {{"verb", {verb}}, {"earlier_trials", {fingerprint_of_trials(folder.path())}}}};
    request.for_each_field(Packer{message});
    const Message answer = visit.carry_out(message, sent, staging.path());
    RunResult result = run_result_in(answer);
    result.outcome.message = visit.with_own_paths(result.outcome.message);
    keep_trials(visit, staging, folder);
    std::string place = folder.path();
    // Trials that have an engine are a result even if the work was stopped.
    const bool is_result = verb == "run" ? answer.kind == "result" && result.outcome.done()
                                         : staging.has(run_files::kShellScript);
    if (is_result) {
      keep_with_own_paths(visit, staging, folder);
    } else if (!staging.results().empty()) {
      place = folder.keep_failure(staging);
    }
    for (std::string* const path : {&result.folder, &result.log}) {
      const std::string own = visit.with_own_paths(*path);
      *path = own.starts_with(folder.path()) ? place + own.substr(folder.path().size()) : "";
    }
    visit.finish(answer);
    return result;
  } catch (const LinkLost&) {
    throw Error(formatted(
        "the link to {} was lost, so the work there stops.{}", host,
        verb == "tune" ? " The finished trials stay there, and the same command goes on from them." : ""));
  }
}

}  // namespace

RunResult run(const RunRequest& request) { return measure_there({request}, "run"); }

TrialResult try_model(const TrialRequest& asked, bool tunes) {
  TrialRequest request = asked;
  if (tunes && request.run.output.empty()) {
    std::string host = request.run.host;
    std::ranges::replace_if(
        host, [](char one) { return !is_letter(one) && !is_digit(one) && one != '.'; }, '-');
    request.run.output =
        formatted("layerscope-{}-tuned-on-{}", fs::path(request.run.model).stem().string(), host);
  }
  TrialResult result{measure_there(request, tunes ? "tune" : "accuracy")};
  if (!result.run.outcome.done()) return result;
  const Evidence saved =
      read_input(Input::open(formatted("{}/{}", result.run.folder, run_files::kRecord)), {});
  result.record = saved.trials.value_or(TrialRecord{});
  return result;
}

RecordResult record(RecordRequest request) {
  if (request.program.empty())
    throw Error("Give the program to record: layerscope record --on HOST -- PROGRAM ARGS");
  const std::string host = std::exchange(request.host, "");
  const RecordingFolder folder = make_recording_folder(request.output);
  const auto drop_if_empty = [&](const void*) { return folder.is_new && rmdir(folder.path.c_str()) == 0; };
  const std::unique_ptr<const void, decltype(drop_if_empty)> at_the_end(&folder, drop_if_empty);
  try {
    const ScratchFolder staging(folder.path);
    if (staging.path().empty())
      throw Error(folder.path, "", "cannot record there", "Choose a folder with -o");
    Visit visit(host, folder.path);
    Message message{"request", {{"verb", {"record"}}}};
    request.for_each_field(Packer{message});
    const Message answer = visit.carry_out(message, SentPaths(""), staging.path());
    for (const fs::path file : recorded_files(staging.path()))
      fs::rename(file, folder.path / file.filename());
    RecordResult result = record_result_in(answer);
    result.folder = folder.path;
    result.recordings = recorded_files(folder.path);
    visit.finish(answer);
    return result;
  } catch (const LinkLost&) {
    throw Error(formatted("the link to {} was lost, so the program there is stopped.", host));
  }
}

}  // namespace layerscope::remote
