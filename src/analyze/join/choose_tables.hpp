#pragma once

#include <vector>

#include "model/options.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Where several files list the same thing, these check that they agree and give the fullest. Null if none
// does.
Evidence* choose_times(std::vector<Evidence>& files);
Evidence* choose_list(std::vector<Evidence>& files, std::optional<LayerTable> Evidence::* list);

// Cuts each file's layer information down to one optimisation profile: the one asked for, else the one
// whose names `timed` bears.
void choose_optimization_profile(std::vector<Evidence>& files, const std::vector<Layer>& timed,
                                 const Options& options, std::vector<std::string>& warnings);

}  // namespace layerscope
