#include "measure/remote/connection.hpp"

#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/temp_file.hpp"
#include "measure/run/receipt.hpp"
#include "read/input.hpp"

namespace layerscope::remote {
namespace {

// The only text that a shell reads there, and it is always the same. It is one line with no single quote,
// backslash or exclamation mark, so that every login shell hands it to `sh` as it is. A shell that is not
// interactive may lack the folders in which pip and users put programs.
constexpr std::string_view kScript =
    R"(sh -c 'd="${XDG_CACHE_HOME:-$HOME/.cache}/layerscope/remote"; PATH="$PATH:$HOME/.local/bin:$HOME/bin"; )"
    R"sh(echo; echo "layerscope-host $(uname -m) $(layerscope --serve 2>/dev/null </dev/null)"; )sh"
    R"(read size print || exit; [ "$size" = 0 ] && exec layerscope --serve "$d"; f="$d/layerscope-$print"; )"
    R"(if [ -x "$f" ]; then echo has; else (umask 077; mkdir -p "$d") && rm -f "$d"/layerscope-* && echo lacks && )"
    R"sh(head -c "$size" >"$f.part" && [ $(wc -c <"$f.part") -eq "$size" ] && chmod 700 "$f.part" && mv "$f.part" "$f" || exit; fi; )sh"
    R"(exec "$f" --serve "$d"')";

// Returns an empty path if there is no static executable for that processor.
std::string static_executable_for(const std::string& processor) {
  std::error_code ignored;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", ignored);
  utsname own{};
  uname(&own);
  const bool has_loader = getauxval(AT_BASE) != 0;
  if (!has_loader && processor == std::data(own.machine) &&
      self.filename().string().starts_with("layerscope"))
    return self.string();
  const std::string name = "layerscope-" + processor;
  const std::filesystem::path beside = self.parent_path() / name;
  return std::filesystem::is_regular_file(beside, ignored) ? beside.string() : find_program(name);
}

// Ctrl-C reaches ssh too, which must stay for the results of what it interrupts.
int start_ssh(const std::string& host, pid_t& process) {
  if (host.starts_with('-') || split_words(host) != std::vector<std::string_view>{host})
    throw Error(
        formatted("--on: {} is no host. Give it as you would to ssh, and put options in ~/.ssh/config.",
                  quoted_name(host)));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot start ssh: " + last_system_error());
  process = start_process({"ssh", "-T", "--", host, std::string(kScript)}, {}, [&] {
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    (void)std::signal(SIGINT, SIG_IGN);
  });
  close(ends[1]);
  if (process > 0) return ends[0];
  close(ends[0]);
  throw Error("--on needs ssh, which is not on the PATH. Install OpenSSH's client.");
}

}  // namespace

Connection::Connection(std::string host)
    : host_(std::move(host)), socket_(start_ssh(host_, ssh_)), link_(socket_, socket_) {}

Connection::~Connection() {
  close(socket_);
  // Ctrl-Z may have stopped it.
  for (const int signal : {SIGTERM, SIGCONT}) kill(ssh_, signal);
  waitpid(ssh_, nullptr, 0);
}

void Connection::send_executable(const std::string& processor, const std::string& protocol_there) {
  const std::string path = is_one_of(processor, "x86_64 aarch64") ? static_executable_for(processor) : "";
  if (path.empty()) {
    throw Error(formatted(
        "{} has {}, and this machine has no static executable for {}.\nInstall the wheel of Layerscope {} "
        "there, or put "
        "that release's layerscope-{} on the PATH here. `scripts/build-static {}` builds it.",
        host_, protocol_there.empty() ? "no Layerscope that can serve --on" : "another release of Layerscope",
        processor, LAYERSCOPE_VERSION, processor, processor));
  }
  const std::string bytes = Input::open(path).read_all();
  link_.send_bytes(
      formatted("{} {}\n", bytes.size(), after(fingerprint(std::filesystem::canonical(path)), ":")));
  if (link_.line() == "has") return;
  write_stderr(
      formatted("Sending {} ({})\n", printable(path), format_bytes(static_cast<double>(bytes.size()))));
  link_.send_bytes(bytes);
}

void Connection::start_server() {
  try {
    std::string greeting;
    // The user's start-up files may print anything before it.
    while (!greeting.starts_with("layerscope-host ")) greeting = link_.line();
    const std::string_view facts = after(greeting, " ");
    const std::string protocol(after(facts, " "));
    protocol == kProtocol ? link_.send_bytes("0 0\n")
                          : send_executable(std::string(before(facts, " ")), protocol);
    // Nothing may be sent before this, as the script would read it.
    if (link_.line() != kProtocol)
      throw Error(formatted("the static executable is of another release. Get that of Layerscope {}.",
                            LAYERSCOPE_VERSION));
  } catch (const LinkLost&) {
    throw Error(formatted(
        "Layerscope could not be started on {}. Check that `ssh {}` works, and see its message above.", host_,
        shell_quote(host_)));
  }
}

}  // namespace layerscope::remote
