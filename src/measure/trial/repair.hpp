#pragma once

#include <memory>

#include "measure/trial/workshop.hpp"

namespace layerscope {

inline constexpr int kDefaultMostBuilds = 12;

// Looks for the nodes that make `recipe` inaccurate, in at most `most_builds` builds, and writes what it
// found into `accuracy`. Gives the engine that proves it, in `folder` if that is not empty, or null.
std::unique_ptr<Candidate> repair_accuracy(Workshop& workshop, const Recipe& recipe, Accuracy& accuracy,
                                           int most_builds, const std::string& folder);

// A constraint on one node can turn a whole compiled region to FP32, and the rebuild then proves little.
std::optional<std::string> doubt_about(const Repair& repair, const Profile& fixed);

}  // namespace layerscope
