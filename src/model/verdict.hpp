#pragma once

#include <string>
#include <string_view>

#include "model/tuning.hpp"

// Whether a trial that was measured is worth keeping, and if it is not, why.
namespace layerscope {

// The builder picks kernels by timings that are noisy, so two builds of one recipe often differ by this much.
inline constexpr double kLeastGainShare = 0.02;
// Twice the most by which two builds of one transformer have differed, through the choice of one kernel.
inline constexpr double kMostLuckShare = 0.08;

// Whether it is faster beyond noise, and by that share of the other engine's time.
bool wins(const Trial& trial, double least_share = kLeastGainShare);

// `other` names the engine that it was timed against.
std::string why_rejected(const Trial& trial, std::string_view other);

// Says why a check of the outputs did not pass.
std::string describe_fault(const Accuracy& accuracy);

}  // namespace layerscope
