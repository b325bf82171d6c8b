#pragma once

#include <sys/types.h>
#include <string>
#include <vector>

namespace layerscope {

// The processes that still run with `mark`, one NAME=VALUE of a recording, in their environment.
std::vector<pid_t> surviving_processes(const std::string& mark);
void wait_for_survivors(const std::string& mark);

}  // namespace layerscope
