#pragma once

#include <vector>

#include "cli/command.hpp"
#include "model/options.hpp"

// What every command that reads a run has in common.
namespace layerscope {

// `flags`, followed by --run, --profile, --engine, --phase and --gpu.
std::vector<Flag> with_load_flags(std::vector<Flag> flags);
Options load_options(const Arguments& arguments);

}  // namespace layerscope
