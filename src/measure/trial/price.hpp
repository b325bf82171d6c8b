#pragma once

#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

// Gives the trial the sum of its findings' prices, which never overlap, and names the dearest. Its gain is
// expected between the two multiples of that price.
void set_price(Proposal& proposal, const Profile& profile, GainRange multiples);

}  // namespace layerscope
