#pragma once

#include <string_view>

#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Sets each layer's work, its precision where the tactic tells, and the profile's roofline.
Assessment place_on_roofline(Breakdown breakdown, const Options& options);

// Whether the builder was allowed a precision: "FP16".
bool was_asked_for(const RunFacts& run, std::string_view precision);

}  // namespace layerscope
