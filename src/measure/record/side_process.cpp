#include "measure/record/side_process.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace layerscope {

SideProcess::SideProcess(const std::function<void(int socket)>& body) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  const pid_t middle = fork();
  if (middle == 0) {
    // Forked twice, so that it leaves no zombie in a program that lives on.
    if (const pid_t side = fork(); side != 0) _exit(side < 0 ? 1 : 0);
    // Under the command's name, it would share a signal that was sent by name, and take it for the group's.
    prctl(PR_SET_NAME, "record-side");
    std::memset(program_invocation_name, ' ', std::strlen(program_invocation_name));
    close(ends[0]);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    try {
      body(ends[1]);
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  close(ends[1]);
  socket_ = ends[0];
  int status = 1;
  started_ = middle > 0 && waitpid(middle, &status, 0) == middle && status == 0;
}

SideProcess::~SideProcess() {
  if (socket_ < 0) return;
  shutdown(socket_, SHUT_RDWR);  // a later side process holds a copy
  close(socket_);
}

std::optional<char> SideProcess::ask(char question) const {
  char answer = 0;
  if (send(socket_, &question, 1, MSG_NOSIGNAL) != 1 || recv(socket_, &answer, 1, 0) != 1)
    return std::nullopt;
  return answer;
}

}  // namespace layerscope
