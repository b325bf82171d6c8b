#include "measure/remote/link.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/process.hpp"
#include "base/system.hpp"

namespace layerscope::remote {
namespace {

constexpr int kWaitMs = 100;
constexpr std::chrono::milliseconds kPingPeriod{500};
constexpr std::size_t kWriteBytes = 4096;  // which a pipe that is ready takes without blocking

std::chrono::seconds silence_limit() {
  constexpr std::int64_t kUsualSeconds = 60;
  return std::chrono::seconds(parse_integer(variable("LAYERSCOPE_LINK_TIMEOUT")).value_or(kUsualSeconds));
}

void throw_if_stopped() {
  if (const int signal = StopSignalsCaught::take()) throw Interrupted(signal);
}

}  // namespace

bool Link::read_more(int wait_ms) {
  pollfd watched{in_, POLLIN, 0};
  if (::poll(&watched, 1, wait_ms) <= 0) return false;
  std::array<char, 1U << 16U> buffer;  // NOLINT(*-member-init): `read` fills it
  const ssize_t size = read(in_, buffer.data(), buffer.size());
  if (size < 0 && (errno == EINTR || errno == EAGAIN)) return false;
  if (size <= 0) throw LinkLost();
  unread_.append(buffer.data(), static_cast<std::size_t>(size));
  heard_ = Clock::now();
  return true;
}

void Link::require_life() const {
  if (Clock::now() - heard_ > silence_limit()) throw LinkLost();
}

// Only the near end is a socket. The far one ignores SIGPIPE.
void Link::send_bytes(std::string_view bytes) {
  while (!bytes.empty()) {
    pollfd watched{out_, POLLOUT, 0};
    if (::poll(&watched, 1, kWaitMs) <= 0) {
      throw_if_stopped();
      read_more(0);
      require_life();
      continue;
    }
    const ssize_t size = in_ == out_ ? ::send(out_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT)
                                     : write(out_, bytes.data(), std::min(bytes.size(), kWriteBytes));
    if (size < 0 && errno != EINTR && errno != EAGAIN) throw LinkLost();
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    // A long transfer is its own sign of life.
    if (size > 0 && !bytes.empty()) heard_ = Clock::now();
  }
}

void Link::ping() {
  if (Clock::now() - pinged_ < kPingPeriod) return;
  pinged_ = Clock::now();
  send({"ping"});
}

std::optional<Message> Link::poll(int wait_ms) {
  throw_if_stopped();
  ping();
  for (bool may_wait = true;; may_wait = false) {
    std::string_view rest = unread_;
    std::optional<Message> message = decode(rest);
    unread_.erase(0, unread_.size() - rest.size());
    if (message && message->kind != "ping") return message;
    if (!message && !read_more(may_wait ? wait_ms : 0)) break;
  }
  require_life();
  return std::nullopt;
}

Message Link::receive() {
  for (;;) {
    std::optional<Message> message = poll(kWaitMs);
    if (message && message->kind == "error") throw Error(message->text("text"));
    if (message) return std::move(*message);
  }
}

Message Link::expect(std::string_view kind) {
  Message message = receive();
  if (message.kind == "stop") message = receive();  // it crossed with the end of the work
  if (message.kind != kind) throw Error(formatted("the other machine sent something else than '{}'.", kind));
  return message;
}

std::string Link::line() {
  constexpr std::size_t kLongestLine = 1U << 16U;
  while (!contains(unread_, "\n") && unread_.size() < kLongestLine) {
    throw_if_stopped();
    read_more(kWaitMs);
  }
  std::string text(before(unread_, "\n"));
  unread_.erase(0, text.size() + 1);
  return text;
}

}  // namespace layerscope::remote
