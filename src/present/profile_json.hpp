#pragma once

#include <string>
#include <vector>

#include "base/json_writer.hpp"
#include "base/statistics.hpp"
#include "model/group.hpp"
#include "model/profile.hpp"

namespace layerscope {

// Each writes members into an object that the caller has opened.
void write_profile(JsonWriter& json, const Profile& profile);  // all but "groups" and "modules"
void write_groups(JsonWriter& json, std::string_view key, const Grouping& grouping);
void write_modules(JsonWriter& json, const std::vector<Module>& modules);
void write_inputs(JsonWriter& json, const std::vector<InputFile>& inputs);
void write_findings(JsonWriter& json, const std::vector<Finding>& findings);
void write_spread(JsonWriter& json, std::string_view key, const Spread& spread);  // null if empty

}  // namespace layerscope
