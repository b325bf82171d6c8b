#pragma once

#include <sys/types.h>

#include <string>

#include "base/process.hpp"
#include "measure/remote/link.hpp"

namespace layerscope::remote {

// The user's own ssh to a host, with a Layerscope serving at its far end.
class Connection {
 public:
  explicit Connection(std::string host);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void start_server();
  Link& link() { return link_; }

 private:
  void send_executable(const std::string& processor, const std::string& protocol_there);

  std::string host_;
  StopSignalsCaught caught_;
  pid_t ssh_ = -1;
  int socket_;
  Link link_;
};

}  // namespace layerscope::remote
