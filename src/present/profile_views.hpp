#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json_writer.hpp"
#include "base/statistics.hpp"
#include "model/group.hpp"
#include "model/profile.hpp"
#include "present/terminal.hpp"

// A profile as JSON, CSV and text.
namespace layerscope {

// Each writes members into an object that the caller has opened.
void write_profile(JsonWriter& json, const Profile& profile);  // all but "groups" and "modules"
void write_summary(JsonWriter& json, const Profile& profile);  // those that do not grow with the layers
void write_groups(JsonWriter& json, std::string_view key, const Grouping& grouping);
void write_modules(JsonWriter& json, const std::vector<Module>& modules);
void write_inputs(JsonWriter& json, const std::vector<InputFile>& inputs);
void write_findings(JsonWriter& json, const std::vector<Finding>& findings);
void write_spread(JsonWriter& json, std::string_view key, const Spread& spread);  // null if empty
void write_untraced(JsonWriter& json, const std::optional<Untraced>& untraced);

// An unknown value is an empty cell. Text that a spreadsheet would take for a formula gets a leading '.
// With `steps`, a compiled region's steps are rows in its place.
std::string layers_csv(const Profile& profile, bool steps);
std::string stages_csv(const Frame& frame);
std::string groups_csv(const Profile& profile, const Grouping& grouping);

// What the table shows: a module tree if there is one, else groups, else the layers.
struct TextView {
  std::optional<int> top{};  // 0 is all
  std::optional<Grouping> grouping{};
  std::vector<Module> modules{};
  std::vector<std::string> group_words{};  // a description for each group, or none
  bool is_asked_for = false;               // by --by or --top
  bool is_by_stage = false;
  std::optional<Grouping> main_modules{};  // which otherwise come first
  std::string command{};                   // that shows these files, if there is one
};
std::string glance_text(const Profile& profile, const TextView& view, TerminalStyle style);
std::string profile_text(const Profile& profile, const TextView& view, TerminalStyle style);
void print_warnings(Terminal& terminal, const std::vector<std::string>& warnings);

}  // namespace layerscope
