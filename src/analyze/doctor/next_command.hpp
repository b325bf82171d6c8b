#pragma once

#include <string>

#include "analyze/doctor/verdict.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {

// The user's own command corrected, or else the one that tells more. Empty if there is neither.
std::string next_command(const Verdict& verdict, const LogRun& run, const tensorrt::Setup& setup);

}  // namespace layerscope
