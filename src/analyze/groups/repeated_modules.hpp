#pragma once

#include <vector>

#include "analyze/groups/module_paths.hpp"

namespace layerscope {

// Gives numbered siblings with the same modules inside one name: blocks.0 to blocks.23 become blocks.[0-23].
// `leaves` has the operation of each path's node, which tells modules with none inside apart.
void fold_repeated_modules(const std::vector<ModulePath*>& paths,
                           const std::vector<std::string_view>& leaves);

}  // namespace layerscope
