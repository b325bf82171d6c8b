#pragma once

#include <vector>

#include "model/group.hpp"
#include "model/profile.hpp"

namespace layerscope {

// This depth goes down to the parts of each repeated block, however deep that is.
inline constexpr int kPartsOfBlocks = 0;

// By module, `depth` is how many levels of the tree count, and `fold` makes one of numbered modules that are
// alike.
Grouping group_layers(const Breakdown& profile, GroupBy by, int depth = 1, bool fold = false);
// The top modules, with those that hold much of the whole opened into their parts, and like blocks folded.
// Null unless most of the time is in known modules.
std::optional<Grouping> main_modules(const Breakdown& profile);

std::vector<Module> module_tree(const Breakdown& profile, bool fold = false);

}  // namespace layerscope
