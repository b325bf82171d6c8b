#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"
#include "model/finding.hpp"
#include "model/machine.hpp"

namespace layerscope {

// What `doctor` found.
struct Checkup {
  std::vector<InputFile> inputs;
  std::vector<std::string> warnings;
  std::vector<EngineHeader> engines;
  std::optional<Machine> machine;
  bool unread = false;  // some input could not be understood, so finding no error proves nothing
  std::vector<Finding> findings;
};

}  // namespace layerscope
