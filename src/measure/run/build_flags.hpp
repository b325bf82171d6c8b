#pragma once

#include <string>
#include <vector>

#include "model/build_settings.hpp"

// A build's settings as the flags of `run`.
namespace layerscope {

struct BuildFlag {
  std::string name, value{};
};

// With one entry for each layer or tensor. Throws for a type or layout that TensorRT does not have.
BuildSettings checked_settings(BuildSettings settings);

// Of the settings that are given. `spelling` picks our own flags or trtexec's, and one that is empty is left
// out.
std::vector<BuildFlag> build_flags(const BuildSettings& settings,
                                   std::string_view BuildOption::* spelling = &BuildOption::flag);

}  // namespace layerscope
