#pragma once

#include <vector>

#include "model/diff.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Both throw if the runs have neither layers nor a latency in common.
Diff diff_profiles(const Profile& before, const Profile& after);
Diff diff_profiles(const std::vector<const Profile*>& profiles);  // two or more

// Trips the gate if the last run is over `percent` slower than the first, and surely slower. Throws if the
// runs are not fit to be compared, unless that is allowed.
void apply_gate(Diff& diff, double percent, bool allow_unlike);

}  // namespace layerscope
