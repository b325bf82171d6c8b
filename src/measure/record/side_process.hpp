#pragma once

#include <functional>
#include <optional>

namespace layerscope {

// A forked copy of this command that does a small job beside the recorded program and answers questions.
// Fork it with signals blocked: it keeps them so.
class SideProcess {
 public:
  // `body` is given the socket on which questions arrive, one byte each, and ends when it is done.
  explicit SideProcess(const std::function<void(int socket)>& body);
  SideProcess(const SideProcess&) = delete;
  SideProcess& operator=(const SideProcess&) = delete;
  ~SideProcess();

  [[nodiscard]] bool started() const { return started_; }
  // There is no answer if the process has ended.
  [[nodiscard]] std::optional<char> ask(char question) const;

 private:
  int socket_ = -1;
  bool started_ = false;
};

}  // namespace layerscope
