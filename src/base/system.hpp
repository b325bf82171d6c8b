#pragma once

#include <string>
#include <string_view>
#include <vector>

// Questions to the environment and the file system. What is absent or unreadable gives an empty answer.
namespace layerscope {

std::string variable(const char* name);
std::vector<std::string> folders_in_variable(const char* name);

// Lists the paths that match the shell `pattern`, sorted. `root` comes before it, and is taken literally.
std::vector<std::string> paths_matching(std::string_view pattern);
std::vector<std::string> paths_under(const std::string& root, std::string_view pattern);

std::string small_file(const std::string& path);  // its first 64 KiB

// `stem`, or the first of `stem`-2, `stem`-3... that names no file.
std::string unused_name(const std::string& stem);

}  // namespace layerscope
