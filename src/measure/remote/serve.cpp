// The far end of `--on`. Each client has a folder, with `files/` for its inputs and `results/` for its
// output.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "base/output.hpp"
#include "measure/remote/remote.hpp"
#include "measure/remote/results.hpp"
#include "measure/remote/transfer.hpp"
#include "measure/remote/worker.hpp"
#include "measure/run/folder.hpp"
#include "measure/trial/resume.hpp"

namespace layerscope::remote {
namespace {

constexpr std::string_view kDeliveredMark = ".delivered";

std::string own_name(const Message& message, std::string_view key) {
  std::string name = message.text(key);
  if (!is_plain_path(name) || contains(name, "/"))
    throw Error("the other machine named a folder outside ours.");
  return name;
}

class Server {
 public:
  explicit Server(const std::string& folder) {
    const Message hello = link_.expect("hello");
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(folder) / own_name(hello, "client") / "files",
                                        error);
    if (error)
      throw Error(folder, "", "cannot make the folder: " + error.message(),
                  "Set XDG_CACHE_HOME there to another");
    chmod(folder.c_str(), S_IRWXU);  // models are often private
    mirror_ = std::filesystem::canonical(folder) / own_name(hello, "client") / "files";
    results_ = mirror_.parent_path() / "results" / own_name(hello, "result");
    link_.send({"ready", {{"mirror", {mirror_.string()}}, {"results", {results_.string()}}}});
  }

  void serve() {
    const Message request = link_.expect("request");
    const std::string verb = request.text("verb");
    clear_results(verb == "tune", request.text("earlier_trials"));
    drop_files_that_are_gone(request.texts("folders"), receive_files(link_, mirror_, mirror_, ""));
    const Message answer =
        work_and_relay(link_, !request.text("has_terminal").empty(), [&] { return work(verb, request); });
    link_.send({"ended", {{"answer", {encode(answer)}}}});
    send_results();
    link_.expect("delivered");
    std::error_code ignored;
    if (verb != "tune") std::filesystem::remove_all(results_, ignored);
    if (verb == "tune" && answer.kind == "result" && std::filesystem::exists(results_, ignored))
      write_file((results_ / kDeliveredMark).string(), "");
    link_.send({"bye"});
  }

 private:
  // Trials stay, for the same command to go on from, until the user's folder no longer holds them.
  void clear_results(bool keeps_trials, const std::string& earlier_trials) const {
    if (RunFolder::is_in_use(results_.string()))
      throw Error(
          "a command with the same output is still at work there. Wait for it to end, or give -o another "
          "folder.");
    if (keeps_trials && !earlier_trials.empty() && earlier_trials != fingerprint_of_trials(results_.string()))
      throw Error("the output folder holds trials that this host does not have. Give -o a new folder.");
    std::error_code ignored;
    const bool was_dropped =
        earlier_trials.empty() && std::filesystem::exists(results_ / kDeliveredMark, ignored);
    if (!keeps_trials || was_dropped) std::filesystem::remove_all(results_, ignored);
    std::filesystem::remove(results_ / kDeliveredMark, ignored);
  }

  void drop_files_that_are_gone(const std::vector<std::string>& folders,
                                const std::vector<std::string>& sent) const {
    const std::set<std::filesystem::path> kept(sent.begin(), sent.end());
    std::vector<std::filesystem::path> gone;
    std::error_code ignored;
    for (const std::string& folder : folders) {
      if (!is_plain_path(folder)) continue;
      std::filesystem::create_directories(mirror_ / folder, ignored);
      for (const auto& entry : std::filesystem::recursive_directory_iterator(mirror_ / folder, ignored)) {
        if (!entry.is_directory(ignored) && !kept.contains(entry.path().lexically_relative(mirror_)))
          gone.push_back(entry.path());
      }
    }
    // A class whose folder is left empty would still be numbered.
    for (std::filesystem::path path : gone) {
      while (path != mirror_ && std::filesystem::remove(path, ignored)) path = path.parent_path();
    }
  }

  [[nodiscard]] Message work(const std::string& verb, const Message& message) const {
    if (verb == "record") {
      RecordRequest request;
      request.for_each_field(Unpacker{message});
      request.output = results_.string();
      return message_of(record_program(request));
    }
    TrialRequest request;
    request.for_each_field(Unpacker{message});
    request.run.output = results_.string();
    return message_of(verb == "run"    ? run_model(request.run)
                      : verb == "tune" ? tune_model(request).run
                                       : check_accuracy(request).run);
  }

  // A link to one of the client's own files goes back as a link. A model that only this machine has is
  // copied.
  void send_results() {
    Files files;
    Message links{"links"};
    std::error_code ignored;
    for (std::filesystem::recursive_directory_iterator entry(results_, ignored), end; entry != end;
         entry.increment(ignored)) {
      const std::string path = entry->path().lexically_relative(results_).string();
      const std::filesystem::path target =
          std::filesystem::read_symlink(entry->path(), ignored).lexically_relative(mirror_);
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_plain_path(target)) {
        links.fields["paths"].push_back(path);
        links.fields["targets"].push_back(target.string());
      } else if (entry->is_regular_file(ignored) &&
                 (!entry->is_symlink(ignored) || path == run_files::kModel)) {
        files.emplace(path, entry->path());
      }
    }
    send_files(link_, files, "");
    link_.send(links);
  }

  Link link_{STDIN_FILENO, STDOUT_FILENO};
  std::filesystem::path mirror_, results_;
};

}  // namespace

void serve(const std::string& folder) {
  write_stdout(formatted("{}\n", kProtocol));
  if (folder.empty()) return;
  (void)std::signal(SIGPIPE, SIG_IGN);
  try {
    try {
      Server(folder).serve();
    } catch (const Error& error) {
      // The client may be in the middle of a file, and reads this only if it can finish its write.
      Link link(STDIN_FILENO, STDOUT_FILENO);
      link.send({"error", {{"text", {error.what()}}}});
      for (std::array<char, 1U << 16U> rest{}; read(STDIN_FILENO, rest.data(), rest.size()) > 0;) {
      }
    }
  } catch (const LinkLost&) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
  }
}

}  // namespace layerscope::remote
