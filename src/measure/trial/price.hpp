#pragma once

#include "measure/trial/kinds/kinds.hpp"

namespace layerscope {

// The gains that a kind of trial has given, as multiples of its finding's price.
struct PriceMultiples {
  double least = 0, most = 0;
};

// Gives the trial the sum of its findings' prices, which never overlap, and names the dearest. Its gain is
// expected between the two multiples of that price.
void set_price(Proposal& proposal, const Profile& profile, PriceMultiples multiples);

}  // namespace layerscope
