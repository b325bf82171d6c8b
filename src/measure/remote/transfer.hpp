#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "measure/remote/link.hpp"

// Copies files to the other end, but for those that it has already.
namespace layerscope::remote {

// Maps the relative path that each file gets at the other end to its path here.
using Files = std::map<std::string, std::filesystem::path>;

void send_files(Link& link, const Files& files, const std::string& activity);

// Puts them under `folder`, and gives their paths in it. A file that is unchanged under `earlier` is taken
// from there.
std::vector<std::string> receive_files(Link& link, const std::filesystem::path& folder,
                                       const std::filesystem::path& earlier, const std::string& activity);

// Whether it stays inside the folder that it starts from.
bool is_plain_path(const std::filesystem::path& path);

}  // namespace layerscope::remote
