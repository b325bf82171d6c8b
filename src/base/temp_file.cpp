#include "base/temp_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/system.hpp"

namespace layerscope {
namespace {

// A signal handler can take no lock, so live paths sit in a fixed set of atomic slots.
std::array<std::atomic<const char*>, 64> live_paths;

void swap_live_path(const char* from, const char* to) {
  for (auto& slot : live_paths) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

void remove_and_die(int signal_number) {
  for (const auto& slot : live_paths) {
    if (const char* const path = slot.load()) unlink(path);
  }
  static_cast<void>(std::signal(signal_number, SIG_DFL));
  static_cast<void>(std::raise(signal_number));
}

}  // namespace

std::string temp_folder() {
  std::error_code ignored;
  return variable("TMPDIR").empty() ? "/tmp"
                                    : std::filesystem::absolute(variable("TMPDIR"), ignored).string();
}

ScratchFolder::ScratchFolder(const std::string& parent) : path_(parent + "/layerscope-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) path_.clear();
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

TempFile::TempFile() : path_(temp_folder() + "/layerscope") { create(); }

TempFile::TempFile(const std::string& destination) : destination_(destination) {
  path_ = destination.substr(0, destination.rfind('/') + 1) + ".layerscope";
  create();
}

void TempFile::create() {
  static std::atomic<unsigned> serial;
  const std::string stem = path_;
  // An output takes its mode from the umask; a copy of an input stays private.
  const mode_t mode = destination_.empty() ? 0600 : 0666;
  while (descriptor_ < 0) {
    path_ = formatted("{}-{}-{}.tmp", stem, getpid(), serial++);
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) fail();
  }
  swap_live_path(nullptr, path_.c_str());
}

TempFile::~TempFile() {
  close(descriptor_);
  if (!placed_) unlink(path_.c_str());
  swap_live_path(path_.c_str(), nullptr);
}

void TempFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail();
}

void TempFile::flush() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void TempFile::put_in_place() {
  if (struct stat old{}; stat(destination_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777U);
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) fail();
  placed_ = true;
}

void TempFile::fail() const {
  const std::string cause = "cannot write: " + last_system_error();
  if (destination_.empty()) throw Error(path_, "", cause, "Set TMPDIR to a writable folder with free space");
  throw Error(destination_, "", cause, "Nothing was changed. Choose a writable folder with free space");
}

void remove_temp_files_on_signal() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that the parent ignores, as nohup does, stays ignored.
    if (std::signal(signal_number, remove_and_die) == SIG_IGN) {
      static_cast<void>(std::signal(signal_number, SIG_IGN));
    }
  }
  // A file size limit then fails the write instead of killing the process. Unlike SIG_IGN, a handler is
  // not inherited by the programs that `record` and `run` start.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    pollfd room{descriptor, POLLOUT, 0};  // another process may have made it non-blocking
    if (written < 0 && errno != EINTR && (errno != EAGAIN || poll(&room, 1, -1) < 0)) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace layerscope
