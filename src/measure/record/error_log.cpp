#include "measure/record/error_log.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "base/output.hpp"
#include "base/temp_file.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kKeptLogBytes = 2U << 20U;

void save_log_copy(const std::string& path, std::string_view text) {
  try {
    write_file(path, text);
  } catch (const Error&) {
    return;  // with no copy there is no diagnosis, and nothing else is lost
  }
}

class Relay {
 public:
  explicit Relay(int from) : from_(from) { fcntl(from_, F_SETFL, O_NONBLOCK); }

  void run(int socket, const std::string& path) {
    while (from_ >= 0 || socket >= 0) {
      std::array<pollfd, 2> waiting{{{from_, POLLIN, 0}, {socket, POLLIN, 0}}};
      poll(waiting.data(), waiting.size(), -1);
      if (waiting[0].revents != 0) pass_on();
      if (waiting[1].revents == 0) continue;
      char question = 0;
      if (recv(socket, &question, 1, 0) != 1) {
        socket = -1;
        continue;
      }
      // Bounded, since a child of the program may write for ever.
      for (int reads = 0; reads < 256 && pass_on();) ++reads;
      save_log_copy(path, kept_);
      send(socket, &question, 1, MSG_NOSIGNAL);
    }
  }

 private:
  // False when there was nothing to read.
  bool pass_on() {
    if (from_ < 0) return false;
    const ssize_t size = read(from_, buffer_.data(), buffer_.size());
    if (size < 0 && errno == EAGAIN) return false;
    const std::string_view bytes(buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    if (kept_.size() > 2 * kKeptLogBytes) kept_.erase(0, kept_.size() - kKeptLogBytes);
    kept_ += bytes;
    if (!bytes.empty() && write_all(STDERR_FILENO, bytes)) return true;
    close(from_);  // if the reader has gone, the program now finds that out
    from_ = -1;
    return false;
  }

  int from_;
  std::array<char, 1U << 16U> buffer_{};
  std::string kept_;
};

// Returns our end of the terminal, and then the program's.
std::optional<std::array<int, 2>> open_relay_terminal() {
  const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (master < 0) return std::nullopt;
  const char* name = unlockpt(master) == 0 ? ptsname(master) : nullptr;
  const int terminal = name == nullptr ? -1 : open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) {
    close(master);
    return std::nullopt;
  }
  termios modes{};
  tcgetattr(STDERR_FILENO, &modes);
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal turns line ends into its own
  tcsetattr(terminal, TCSANOW, &modes);
  return std::array{master, terminal};
}

}  // namespace

ErrorLog::ErrorLog(std::string path) : path_(std::move(path)) {
  struct stat errors{};
  struct stat output{};
  if (fstat(STDERR_FILENO, &errors) != 0) return;
  with_standard_output_ =
      fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
  if (S_ISREG(errors.st_mode)) {
    file_start_ = errors.st_size;
  } else if (std::array<int, 2> ends{}; S_ISFIFO(errors.st_mode) && pipe2(ends.data(), O_CLOEXEC) == 0) {
    program_end_ = ends[1];
    start_relay(ends[0]);
  } else if (const auto terminal = isatty(STDERR_FILENO) != 0 ? open_relay_terminal() : std::nullopt) {
    program_end_ = (*terminal)[1];
    start_relay((*terminal)[0]);
    (void)follow_window_size();
  }
}

ErrorLog::~ErrorLog() {
  if (program_end_ >= 0) close(program_end_);
}

void ErrorLog::start_relay(int from) {
  relay_.emplace([&](int socket) {
    close(program_end_);
    Relay(from).run(socket, path_);
  });
  close(from);
}

void ErrorLog::connect_program() const {
  if (!relay_ || !relay_->started()) return;
  dup2(program_end_, STDERR_FILENO);
  if (with_standard_output_) dup2(program_end_, STDOUT_FILENO);
}

bool ErrorLog::follow_window_size() const {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && ioctl(program_end_, TIOCSWINSZ, &size) == 0;
}

void ErrorLog::finish() const {
  if (relay_) (void)relay_->ask(0);
  const int file = file_start_ ? open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return;
  std::string text(kKeptLogBytes, '\0');
  const off_t start =
      std::max(file_start_.value_or(0), lseek(file, 0, SEEK_END) - static_cast<off_t>(text.size()));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, text.data(), text.size(), start), 0)));
  close(file);
  save_log_copy(path_, text);
}

}  // namespace layerscope
