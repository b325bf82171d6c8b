#pragma once

#include <memory>

#include "measure/trial/output_check.hpp"

namespace layerscope {

struct RepairResult {
  std::unique_ptr<Candidate> proof;  // the engine that passes, if one was found
  bool ran_out_of_builds = false;
};

// Looks for the nodes that make `recipe` inaccurate, in at most `most_builds` builds, and writes what it
// found into `accuracy`.
RepairResult repair_accuracy(EngineMaker& maker, OutputCheck& check, const Recipe& recipe, Accuracy& accuracy,
                             int most_builds);

// A constraint on one node can turn a whole compiled region to FP32, and the rebuild then proves little.
std::optional<std::string> doubt_about(const Repair& repair, const Profile& fixed);

}  // namespace layerscope
