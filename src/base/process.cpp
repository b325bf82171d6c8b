#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr int kPollMs = 100;
constexpr int kPollAfterCloseMs = 5;
constexpr int kLastWordsMs = 300;
constexpr std::array kStopSignals{SIGINT, SIGTERM, SIGHUP};

volatile std::sig_atomic_t stop_signal = 0;  // NOLINT(*-avoid-non-const-global-variables): set by a handler

// Python's threads may each watch a child, so the first sets the handlers and the last restores them.
struct StopWatchers {
  std::mutex mutex;
  int count = 0;
  std::array<struct sigaction, kStopSignals.size()> earlier{};
};

StopWatchers& stop_watchers() {
  static StopWatchers watchers;
  return watchers;
}

// A child in a process group of its own, which ends with this object.
class Supervised {
 public:
  explicit Supervised(const ProcessRequest& request) : request_(request) {}
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  ~Supervised() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    for (const int descriptor : {log_, events_}) {
      if (descriptor >= 0) close(descriptor);
    }
  }

  bool start() {
    log_ = open(request_.log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log_ < 0) throw Error(request_.log_path, "", std::strerror(errno), "Choose another folder");
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    events_ = ends[0];
    pid_ = start_process(request_.command, request_.environment, [&] {
      setpgid(0, 0);
      std::signal(SIGPIPE, SIG_DFL);
      dup2(log_, STDOUT_FILENO);
      dup2(log_, STDERR_FILENO);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(ends[1], kEventDescriptor);
      fcntl(kEventDescriptor, F_SETFD, 0);
    });
    close(ends[1]);
    return pid_ > 0;
  }

  ProcessEnd wait() {
    using Clock = std::chrono::steady_clock;
    auto last_heard = Clock::now();
    for (;;) {
      const bool had_events = read_events(events_open_ ? kPollMs : kPollAfterCloseMs);
      if (stop_signal != 0) throw Interrupted(stop_signal);
      if (log_grew() || had_events) last_heard = Clock::now();
      // Left unreaped, so that its number cannot pass to another process before its group is killed.
      siginfo_t ended{};
      waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
      if (ended.si_pid != 0) {
        while (read_events(0)) {
        }
        return {ended.si_code == CLD_EXITED ? ProcessEnd::Kind::kExited : ProcessEnd::Kind::kSignalled,
                ended.si_status};
      }
      if (request_.deadline && Clock::now() > *request_.deadline) throw OutOfTime();
      const int limit = request_.silence_limit_s;
      if (limit > 0 && Clock::now() - last_heard > std::chrono::seconds(limit)) {
        if (request_.hang_signal != 0 && kill(pid_, request_.hang_signal) == 0)
          poll(nullptr, 0, kLastWordsMs);
        return {ProcessEnd::Kind::kHung, limit};
      }
    }
  }

 private:
  bool read_events(int wait_ms) {
    pollfd watched{events_open_ ? events_ : -1, POLLIN, 0};
    if (poll(&watched, 1, wait_ms) <= 0) return false;
    std::array<char, 4096> buffer{};
    const ssize_t size = read(events_, buffer.data(), buffer.size());
    if (size == 0) events_open_ = false;
    if (size <= 0) return false;
    pending_.append(buffer.data(), static_cast<std::size_t>(size));
    for (std::size_t end = pending_.find('\n'); end != std::string::npos; end = pending_.find('\n')) {
      if (request_.on_event) request_.on_event(std::string_view(pending_).substr(0, end));
      pending_.erase(0, end + 1);
    }
    return true;
  }

  bool log_grew() {
    struct stat status{};
    fstat(log_, &status);
    return std::exchange(log_size_, status.st_size) != status.st_size;
  }

  const ProcessRequest& request_;
  pid_t pid_ = -1;
  int log_ = -1, events_ = -1;
  bool events_open_ = true;
  off_t log_size_ = 0;
  std::string pending_;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool is_runnable_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

StopSignalsCaught::StopSignalsCaught() {
  auto& [mutex, count, earlier] = stop_watchers();
  const std::lock_guard lock(mutex);
  if (count++ > 0) return;
  stop_signal = 0;
  struct sigaction action{};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
    sigaction(kStopSignals.at(i), nullptr, &earlier.at(i));
    if (earlier.at(i).sa_handler != SIG_IGN) sigaction(kStopSignals.at(i), &action, nullptr);
  }
}

StopSignalsCaught::~StopSignalsCaught() {
  auto& [mutex, count, earlier] = stop_watchers();
  const std::lock_guard lock(mutex);
  if (--count > 0) return;
  for (std::size_t i = 0; i < kStopSignals.size(); ++i)
    sigaction(kStopSignals.at(i), &earlier.at(i), nullptr);
}

int StopSignalsCaught::take() {
  const int signal = stop_signal;
  if (signal != 0) stop_signal = 0;
  return signal;
}

std::string ProcessEnd::describe() const {
  switch (kind) {
    case Kind::kExited:
      return formatted("ended with status {}", number);
    case Kind::kSignalled:
      if (number == SIGKILL) return "was killed (most often for lack of memory)";
      return formatted("crashed ({})", strsignal(number));
    case Kind::kHung:
      return formatted("hung (no sign of life for {} s) and was stopped", number);
    case Kind::kNotStarted:
      break;
  }
  return formatted("could not be started ({})", std::strerror(number));
}

pid_t start_process(std::vector<std::string> command, const Environment& environment,
                    const std::function<void()>& prepare) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(formatted("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto is_replaced = [&](const auto& given) { return given.first == before(*entry, "="); };
    if (std::ranges::none_of(environment, is_replaced)) variables.emplace_back(*entry);
  }
  const std::vector<char*> arguments = pointers_to(command), settings = pointers_to(variables);

  std::array<int, 2> report{};  // closed by a start, and given errno by a failure
  if (pipe2(report.data(), O_CLOEXEC) != 0) return -1;
  const pid_t process = fork();
  int error = errno;
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prepare();
    execvpe(arguments[0], arguments.data(), settings.data());
    _exit(write(report[1], &errno, sizeof error) > 0 ? 0 : 1);
  }
  close(report[1]);
  const bool started = process > 0 && read(report[0], &error, sizeof error) <= 0;
  close(report[0]);
  if (started) return process;
  if (process > 0) waitpid(process, nullptr, 0);
  errno = error;
  return -1;
}

ProcessEnd run_process(const ProcessRequest& request) {
  const StopSignalsCaught caught;
  Supervised child(request);
  return child.start() ? child.wait() : ProcessEnd{ProcessEnd::Kind::kNotStarted, errno};
}

std::string find_program(const std::string& name) {
  if (contains(name, "/")) return is_runnable_file(name) ? name : "";
  const char* search = std::getenv("PATH");
  for (const std::string_view folder : split(search != nullptr ? search : "/usr/bin:/bin", ":")) {
    std::string path = formatted("{}/{}", folder.empty() ? "." : folder, name);
    if (is_runnable_file(path)) return path;
  }
  return {};
}

}  // namespace layerscope
