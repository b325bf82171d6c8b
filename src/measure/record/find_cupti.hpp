#pragma once

#include <string>
#include <vector>

namespace layerscope {

// Paths of the CUPTI libraries on this machine, best first: pip wheels beside `program` (a name or path,
// which may be empty) and in the active Python environment, then the library path, then CUDA toolkits.
// LAYERSCOPE_CUPTI, a file or a folder, replaces the search.
std::vector<std::string> find_cupti(const std::string& program = "");
// The libraries at a path that the user gave: a file, or a folder that holds them.
std::vector<std::string> cupti_at(const std::string& path);

// What to do when there is none, as a sentence.
std::string how_to_install_cupti();

}  // namespace layerscope
