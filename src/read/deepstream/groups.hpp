#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/deepstream.hpp"
#include "read/input.hpp"

// The syntax of DeepStream's configs: groups of settings, as a GLib key file or as two levels of YAML.
namespace layerscope {

struct ConfigGroup {
  std::string name;
  ConfigSettings settings;
};

// The group that a line opens, in lower case; empty if it opens none.
std::string opened_group(std::string_view line);
bool is_inference_group(std::string_view name);  // primary-gie, secondary-gie0 and so on
bool is_source_group(std::string_view name);     // source0 and so on, or source-list

// Only the groups that bear on inference and how many sources there are, since the others hold camera and
// broker passwords. As in DeepStream, a repeated group continues and a repeated key replaces.
std::vector<ConfigGroup> read_config_groups(const Input& input);

}  // namespace layerscope
