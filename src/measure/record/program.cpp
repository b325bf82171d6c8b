#include "measure/record/program.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>

#include "measure/record/error_log.hpp"
#include "measure/record/side_process.hpp"

namespace layerscope {
namespace {

constexpr int kShellNotFound = 127;
constexpr int kShellCannotRun = 126;
constexpr int kShellSignalBase = 128;

// Holds signals back so that they can be waited for. Those of job control act on us as usual.
class HeldSignals {
 public:
  HeldSignals() {
    sigfillset(&held_);
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &mask_before_);
    struct sigaction usual{};
    usual.sa_handler = SIG_DFL;  // an ignored SIGCHLD would discard the program's status
    sigaction(SIGCHLD, &usual, &child_action_before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  // Those still pending were meant for the program, and must not stop us from showing its result.
  ~HeldSignals() {
    while (next(0) > 0) {
    }
    restore();
  }

  void restore() const {
    sigaction(SIGCHLD, &child_action_before_, nullptr);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  // Negative if none came by the deadline. Another thread may take a SIGCHLD, so it never waits for long.
  [[nodiscard]] int next(recording::Time deadline) const {
    const timespec timeout{
        0, std::clamp<recording::Time>(deadline - recording::now(), 0, recording::kSecond / 4)};
    return sigtimedwait(&held_, nullptr, &timeout);
  }

 private:
  sigset_t held_{}, mask_before_{};
  struct sigaction child_action_before_{};
};

// Ctrl-C, `timeout` and service managers signal the whole process group, and then the program already has the
// signal: a second would mean "force quit" to many. Only another member of the group can tell.
void witness_signals(int socket) {
  for (char signal = 0; recv(socket, &signal, 1, 0) == 1;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const timespec moment{0, 20 * recording::kMillisecond};
    const char seen = sigtimedwait(&one, nullptr, &moment) > 0 ? 1 : 0;
    send(socket, &seen, 1, MSG_NOSIGNAL);
  }
}

}  // namespace

ProgramEnd run_as_itself(const Program& program) {
  const HeldSignals signals;
  const SideProcess witness(witness_signals);
  std::optional<ErrorLog> log;
  if (!program.error_log.empty()) log.emplace(program.error_log);

  const pid_t process = start_process(program.words, program.environment, [&] {
    if (log) log->connect_program();
    signals.restore();
  });
  if (process < 0)
    return {.status = errno == ENOENT ? kShellNotFound : kShellCannotRun, .start_error = errno};

  int status = 0;
  recording::Time alarm = program.alarm;
  while (waitpid(process, &status, WNOHANG) == 0) {
    const int signal = signals.next(alarm);
    if (recording::now() >= alarm) {
      alarm = recording::kNever;
      program.on_alarm();
    }
    if (signal < 0 || signal == SIGCHLD || signal == SIGPIPE) continue;
    const bool resized = signal == SIGWINCH && log && log->follow_window_size();
    const bool has_it = witness.ask(static_cast<char>(signal)) == 1 && getpgid(process) == getpgrp();
    if (!has_it || resized) kill(process, signal);
  }
  if (log) log->finish();
  if (WIFSIGNALED(status)) return {.status = kShellSignalBase + WTERMSIG(status), .signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

void die_by(int signal) {
  const rlimit no_core{0, 0};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  (void)std::signal(signal, SIG_DFL);
  (void)raise(signal);
}

}  // namespace layerscope
