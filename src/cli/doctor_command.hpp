#pragma once

#include "cli/command.hpp"
#include "model/checkup.hpp"

namespace layerscope {

// Gives the exit status.
int print_checkup(const Checkup& checkup, const Arguments& arguments);

}  // namespace layerscope
