#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "measure/remote/message.hpp"

namespace layerscope::remote {

// Each end must give the same, as the messages are no public format.
inline constexpr std::string_view kProtocol = LAYERSCOPE_VERSION "-1";

// The other end has gone, or has been silent for too long.
struct LinkLost : std::exception {};

// One end of the connection. Each end pings while it waits, so that a link which is lost without a word is
// noticed. Where stop signals are caught, a wait throws `Interrupted`.
class Link {
 public:
  Link(int in, int out) : in_(in), out_(out) {}

  void send(const Message& message) { send_bytes(encode(message)); }
  void ping();  // it does nothing if the last was a moment ago
  std::optional<Message> poll(int wait_ms);
  // The next message. An "error" is thrown as an `Error`.
  Message receive();
  Message expect(std::string_view kind);

  // For the shell script that comes before the messages. It waits for as long as ssh asks for a password.
  std::string line();
  void send_bytes(std::string_view bytes);

 private:
  using Clock = std::chrono::steady_clock;
  bool read_more(int wait_ms);
  void require_life() const;

  int in_, out_;
  std::string unread_;
  Clock::time_point heard_ = Clock::now(), pinged_ = Clock::now();
};

}  // namespace layerscope::remote
