#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "measure/record/side_process.hpp"

namespace layerscope {

// Keeps a copy of the end of a program's standard error, for diagnosing a failure, and changes as little as
// it can. A file is only read back. A pipe is relayed through a pipe and a terminal through a terminal, along
// with standard output if that goes to the same place, so that the two stay in order. The relay is a process
// of its own, which lasts for as long as any child of the program is still writing.
class ErrorLog {
 public:
  explicit ErrorLog(std::string path);
  ErrorLog(const ErrorLog&) = delete;
  ErrorLog& operator=(const ErrorLog&) = delete;
  ~ErrorLog();

  void connect_program() const;  // in the child, before exec
  // Passes on the terminal's size, and says whether there was a relayed terminal to take it.
  [[nodiscard]] bool follow_window_size() const;
  // Once the program has ended: waits until its output has been passed on, and writes the copy.
  void finish() const;

 private:
  void start_relay(int from);

  std::string path_;
  int program_end_ = -1;
  bool with_standard_output_ = false;
  std::optional<off_t> file_start_;
  std::optional<SideProcess> relay_;
};

}  // namespace layerscope
