#include "base/system.hpp"

#include <glob.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> folders_in_variable(const char* name) {
  std::vector<std::string> folders;
  const std::string list = variable(name);
  for (const std::string_view folder : split(list, ":")) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<std::string> paths_matching(std::string_view pattern) {
  glob_t found{};
  glob(std::string(pattern).c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> paths_under(const std::string& root, std::string_view pattern) {
  if (root.empty()) return {};
  std::string literal;
  for (const char c : root) literal += contains("*?[\\", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  return paths_matching(formatted("{}/{}", literal, pattern));
}

std::string small_file(const std::string& path) {
  std::string text(64U << 10U, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  return text;
}

std::string unused_name(const std::string& stem) {
  std::string name = stem;
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(name, ignored)); ++number)
    name = formatted("{}-{}", stem, number);
  return name;
}

}  // namespace layerscope
