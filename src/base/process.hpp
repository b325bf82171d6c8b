#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace layerscope {

using Environment = std::vector<std::pair<std::string, std::string>>;  // added to this process's

// The one place where a program is started. It is looked up on PATH, and never outlives this process.
// `prepare` runs in the child, and may use only what a signal handler may. Negative, with errno set, on
// failure.
pid_t start_process(std::vector<std::string> command, const Environment& environment,
                    const std::function<void()>& prepare);

inline constexpr int kEventDescriptor = 3;

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

struct ProcessRequest {
  std::vector<std::string> command{};
  Environment environment{};
  std::string log_path{};   // both outputs are appended to it
  int silence_limit_s = 0;  // with no output or event for this long, it counts as hung
  int hang_signal = 0;      // sent shortly before it is killed, so that it can say where it is
  Deadline deadline{};
  std::function<void(std::string_view)> on_event{};  // each line that it writes to kEventDescriptor
};

struct ProcessEnd {
  enum class Kind : std::uint8_t { kExited, kSignalled, kHung, kNotStarted };
  Kind kind = Kind::kExited;
  int number = 0;  // the exit status, signal, seconds of silence or errno

  [[nodiscard]] bool succeeded() const { return kind == Kind::kExited && number == 0; }
  [[nodiscard]] std::string describe() const;  // "crashed (Segmentation fault)"
};

// Thrown once the child is gone, so that the caller's files are cleaned up before it ends by `signal`.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

// Thrown in the same way at a request's deadline.
struct OutOfTime : std::exception {};

// While one lives, Ctrl-C, SIGTERM and SIGHUP are noted in place of ending this process.
class StopSignalsCaught {
 public:
  StopSignalsCaught();
  StopSignalsCaught(const StopSignalsCaught&) = delete;
  StopSignalsCaught& operator=(const StopSignalsCaught&) = delete;
  ~StopSignalsCaught();

  static int take();  // the latest since the last call, or 0
};

// Watches a helper that may crash or hang. It gets no input.
ProcessEnd run_process(const ProcessRequest& request);

// The path at which a name would be started; empty if there is none.
std::string find_program(const std::string& name);

}  // namespace layerscope
