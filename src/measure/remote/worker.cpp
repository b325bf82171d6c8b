#include "measure/remote/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/process.hpp"
#include "base/temp_file.hpp"

namespace layerscope::remote {
namespace {

constexpr int kRelayWaitMs = 50;
constexpr std::chrono::seconds kGrace{5};

struct Outlet {
  const char* kind;
  std::array<int, 2> ends{-1, -1};
};

// With a terminal for its errors, the work draws its progress bars.
void open_outlet(Outlet& outlet, bool is_terminal) {
  const int master = is_terminal ? posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
  const int slave = master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0
                        ? open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC)
                        : -1;
  if (termios mode{}; slave >= 0 && tcgetattr(slave, &mode) == 0) {
    cfmakeraw(&mode);
    tcsetattr(slave, TCSANOW, &mode);
    outlet.ends = {master, slave};
  } else if (pipe2(outlet.ends.data(), O_CLOEXEC) != 0) {
    throw Error("cannot start the work: " + last_system_error());
  }
}

class Worker {
 public:
  Worker(bool has_terminal, const std::function<Message()>& work) {
    for (Outlet& outlet : outlets_) open_outlet(outlet, has_terminal && &outlet == &outlets_[1]);
    pid_ = fork();
    if (pid_ < 0) throw Error("cannot start the work: " + last_system_error());
    if (pid_ == 0) be_worker(work);
    setpgid(pid_, pid_);
    for (const Outlet& outlet : outlets_) close(outlet.ends[1]);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Work that is still going has lost its link, and gets a moment to save what it has.
  ~Worker() {
    if (!has_ended()) {
      interrupt();
      for (const auto end = std::chrono::steady_clock::now() + kGrace;
           !has_ended() && std::chrono::steady_clock::now() < end;)
        read_outlets(kRelayWaitMs, [](const char*, std::string_view) {});
      kill(-pid_, SIGKILL);
    }
    waitpid(pid_, nullptr, 0);
    for (const Outlet& outlet : outlets_) close(outlet.ends[0]);
  }

  void interrupt() const { kill(-pid_, SIGINT); }

  // It is left unreaped, so that its number cannot pass to another process before its group is signalled.
  [[nodiscard]] bool has_ended() const {
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid != 0;
  }

  // False if there was nothing to read.
  bool read_outlets(int wait_ms, const std::function<void(const char*, std::string_view)>& take) {
    std::array<pollfd, 3> watched{};
    for (std::size_t at = 0; at < watched.size(); ++at) watched.at(at) = {outlets_.at(at).ends[0], POLLIN, 0};
    poll(watched.data(), watched.size(), wait_ms);
    bool has_read = false;
    std::array<char, 1U << 16U> buffer{};
    for (std::size_t at = 0; at < watched.size(); ++at) {
      if (watched.at(at).revents == 0) continue;
      const ssize_t size = read(watched.at(at).fd, buffer.data(), buffer.size());
      if (size <= 0) close(std::exchange(outlets_.at(at).ends[0], -1));
      if (size > 0) take(outlets_.at(at).kind, {buffer.data(), static_cast<std::size_t>(size)});
      has_read = has_read || size > 0;
    }
    return has_read;
  }

 private:
  [[noreturn]] void be_worker(const std::function<Message()>& work) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGINT);
    (void)std::signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(outlets_[0].ends[1], STDOUT_FILENO);
    dup2(outlets_[1].ends[1], STDERR_FILENO);
    Message answer{"stopped"};
    try {
      answer = work();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): that is what the answer says
    } catch (const std::exception& error) {
      answer = {"failed", {{"text", {error.what()}}}};
    }
    write_all(outlets_[2].ends[1], encode(answer));
    _exit(0);
  }

  std::array<Outlet, 3> outlets_{{{"out"}, {"err"}, {"answer"}}};
  pid_t pid_ = -1;
};

}  // namespace

Message work_and_relay(Link& link, bool has_terminal, const std::function<Message()>& work) {
  Worker worker(has_terminal, work);
  std::string answer;
  const auto relay = [&](std::string_view kind, std::string_view bytes) {
    if (kind == "answer") {
      answer += bytes;
    } else {
      link.send({std::string(kind), {{"bytes", {std::string(bytes)}}}});
    }
  };
  while (!worker.has_ended()) {
    worker.read_outlets(kRelayWaitMs, relay);
    if (const std::optional<Message> said = link.poll(0); said && said->kind == "stop") worker.interrupt();
  }
  // A daemon that the program left may write for ever.
  constexpr int kMostLastReads = 64;
  for (int count = 0; count < kMostLastReads && worker.read_outlets(0, relay);) ++count;
  std::string_view bytes = answer;
  return decode(bytes).value_or(Message{"stopped"});
}

}  // namespace layerscope::remote
