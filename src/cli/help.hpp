#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

// Not CLI11's pages: their layout changes with its release, and from 2.5 it wraps the examples.
namespace layerscope {

std::string overview_page(const std::vector<Command>& commands);
std::string help_page(const Command& command);

}  // namespace layerscope
