#include "api/views.hpp"

#include <algorithm>
#include "analyze/groups/groups.hpp"
#include "analyze/groups/module_paths.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/failure_log.hpp"
#include "model/source_graph.hpp"
#include "model/trial_json.hpp"
#include "present/profile_views.hpp"
#include "present/trial_views.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {

std::string show_json(const Profile& profile, const ShowChoices& choices) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  write_profile(json, profile);
  json.field_or_null("by", name_of(choices.by));
  write_groups(json, "groups",
               choices.by ? group_layers(profile, *choices.by, choices.depth, choices.fold) : Grouping{});
  write_modules(json,
                choices.by == GroupBy::kModule ? module_tree(profile, choices.fold) : std::vector<Module>{});
  json.end_object();
  return json.take() + '\n';
}

std::string summary_json(const Profile& profile) {
  JsonWriter json;
  json.begin_object();
  write_summary(json, profile);
  json.end_object();
  return json.take();
}

std::string groups_json(const Profile& profile, const ShowChoices& choices) {
  JsonWriter json;
  json.begin_object();
  write_groups(json, "groups",
               choices.by ? group_layers(profile, *choices.by, choices.depth, choices.fold) : Grouping{});
  json.end_object();
  return json.take();
}

std::vector<std::string> layer_modules(const Profile& profile, bool steps) {
  const ModulePaths finder(profile);
  std::vector<std::string> modules;
  const auto add = [&](const Layer& row) {
    const bool has_one = !row.sources.empty() && !row.name.starts_with('{');
    const ModulePath path = has_one ? finder.of(row)[&main_source(row) - row.sources.data()] : ModulePath{};
    modules.push_back(valid_utf8(path.name()));
  };
  for (const Layer& layer : profile.layers) steps ? for_each_step(layer, add) : add(layer);
  return modules;
}

std::string show_csv(const Profile& profile, const ShowChoices& choices) {
  if (profile.frame && (choices.by == GroupBy::kStage || (!choices.by && profile.layers.empty())))
    return stages_csv(*profile.frame);
  if (choices.by.value_or(GroupBy::kLayer) == GroupBy::kLayer) return layers_csv(profile, choices.steps);
  return groups_csv(profile, group_layers(profile, *choices.by, choices.depth, choices.fold));
}

std::string show_text(const Profile& profile, const ShowChoices& choices, TerminalStyle style) {
  const bool is_whole = choices.all || choices.top == 0;
  TextView view{.top = choices.top,
                .is_asked_for = choices.by || choices.top,
                .is_by_stage = choices.by == GroupBy::kStage,
                .command = choices.command};
  if (choices.by == GroupBy::kModule && choices.depth > 1) {
    view.modules = module_tree(profile, choices.fold);
    std::erase_if(view.modules, [&](const Module& module) { return module.depth > choices.depth; });
  } else if (choices.by.value_or(GroupBy::kLayer) != GroupBy::kLayer) {
    view.grouping = group_layers(profile, *choices.by, choices.depth, choices.fold);
  } else if (!choices.by && !profile.layers.empty() &&
             (profile.model_only || (profile.total_ms && (is_whole || !choices.top)))) {
    (profile.model_only && choices.top ? view.grouping : view.main_modules) = main_modules(profile);
  }
  if (choices.by == GroupBy::kKernel || choices.by == GroupBy::kTactic) {
    for (const Group& group : view.grouping->groups)
      view.group_words.push_back(describe_kernel(group.name).description);
  }
  return is_whole ? profile_text(profile, view, style) : glance_text(profile, view, style);
}

std::string warnings_text(const Profile& profile, TerminalStyle style) {
  Terminal terminal(style);
  print_warnings(terminal, profile.warnings);
  return terminal.text();
}

std::string trials_json(const TrialResult& result) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.field("schema", 1);
  json.field_or_null("folder", result.run.folder);
  write_trial_record(json, result.record);
  json.end_object();
  return json.take() + '\n';
}

std::string trials_text(const TrialResult& result, TerminalStyle style) {
  Terminal terminal(style);
  print_trial_record(terminal, result.record);
  return terminal.text();
}

std::string failure_text(const RunResult& result, TerminalStyle style) {
  std::string text = printable(result.outcome.message) + ".\n";
  if (result.log.empty()) return text;
  if (result.outcome.kind == RunOutcome::Kind::kFailed) {
    const std::vector<Finding> findings = diagnose_failure(result.log);
    text += findings.empty() ? end_of_log(result.log) : checkup_text({.findings = findings}, style);
  }
  return text + formatted("The log is in {}\n", printable(result.log));
}

}  // namespace layerscope
