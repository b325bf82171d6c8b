#pragma once

#include <vector>

#include "model/evidence.hpp"
#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Joins the files of one run and explains it. Throws if they are of different runs.
Profile analyze(std::vector<Evidence> files, const Options& options);

// Throws if the profile has nothing to show, saying which file or trtexec flag would give it something.
void require_layers(const Profile& profile);

}  // namespace layerscope
