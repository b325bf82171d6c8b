#pragma once

#include <optional>
#include <string>

#include "api/api.hpp"
#include "model/group.hpp"
#include "present/check_views.hpp"
#include "present/diff_views.hpp"
#include "present/doctor_views.hpp"
#include "present/terminal.hpp"

// The results of the verbs as text, JSON and CSV.
namespace layerscope {

struct ShowChoices {
  std::optional<GroupBy> by{};
  int depth = 1;
  std::optional<int> top{};
  bool fold = false;      // repeated modules are one; a `depth` of 0 then goes down to their parts
  bool all = false;       // as text: everything, and not one screen
  bool steps = false;     // as CSV: a compiled region's steps in its place
  std::string command{};  // that shows these files again
};

std::string show_json(const Profile& profile, const ShowChoices& choices);
// Parts of that, which are quick to make and to parse.
std::string summary_json(const Profile& profile);
std::string groups_json(const Profile& profile, const ShowChoices& choices);
// For each layer, or each of its steps, the module of its main source; empty if that is unknown.
std::vector<std::string> layer_modules(const Profile& profile, bool steps);
std::string show_csv(const Profile& profile, const ShowChoices& choices);
std::string show_text(const Profile& profile, const ShowChoices& choices, TerminalStyle style);
std::string warnings_text(const Profile& profile, TerminalStyle style);

std::string trials_json(const TrialResult& result);
std::string trials_text(const TrialResult& result, TerminalStyle style);

// What went wrong in a run, with the cause from its log.
std::string failure_text(const RunResult& result, TerminalStyle style);

}  // namespace layerscope
