#include <unistd.h>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/strings.hpp"
#include "measure/record/survivors.hpp"

namespace layerscope {
namespace {

bool file_mentions(const std::filesystem::path& path, const std::string& text) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return contains(content.view(), text);
}

}  // namespace

std::vector<pid_t> surviving_processes(const std::string& mark) {
  std::vector<pid_t> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto process = static_cast<pid_t>(parse_integer(entry->path().filename().string()).value_or(0));
    if (process != 0 && process != getpid() && file_mentions(entry->path() / "environ", mark))
      found.push_back(process);
  }
  return found;
}

void wait_for_survivors(const std::string& mark) {
  while (!surviving_processes(mark).empty()) std::this_thread::sleep_for(std::chrono::milliseconds(250));
}

}  // namespace layerscope
