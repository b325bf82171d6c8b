// Groups and modules as the roll-up behind `--json` made them, with their shares and what is in them.
#include <algorithm>
#include <map>

#include "base/lists.hpp"
#include "present/report/page_data.hpp"

namespace layerscope {
namespace {

// What a subtraction leaves of 0, as a share.
constexpr double kRounding = 1e-9;

// The rows that give a group less than their whole time, or give it less surely, each with what it gives. A
// compiled region is among them with the sum of what its steps give.
std::vector<GroupPart> partial_rows(const Profile& profile, const std::vector<GroupPart>& parts) {
  std::map<RowId, GroupPart> sums;
  const auto add = [&](RowId row, const GroupPart& part) {
    GroupPart& sum = sums.try_emplace(row, GroupPart{.row = row}).first->second;
    sum.mean_ms = sum.mean_ms.value_or(0) + part.mean_ms.value_or(0);
    sum.basis = std::max(sum.basis, part.basis);
  };
  for (const GroupPart& part : parts) {
    if (!part.mean_ms) continue;
    add({part.row.layer}, part);
    if (part.row.step >= 0) add(part.row, part);
  }
  std::vector<GroupPart> partial;
  for (const auto& [id, sum] : sums) {
    const Layer& row = profile.row(id);
    if (sum.basis != row.basis || sum.mean_ms < (1 - kRounding) * row.mean_ms.value_or(0))
      partial.push_back(sum);
  }
  return partial;
}

template <typename GroupOrModule>
void write_group_members(JsonWriter& json, const Profile& profile, const GroupOrModule& group) {
  json.field("name", group.name);
  write_timed_share(json, profile, group.mean_ms, group.basis);
  std::vector<RowId> rows = as_rows(group.layers);
  for (const GroupPart& part : group.parts) rows.push_back(part.row);
  write_row_ids(json, rows);
  json.objects("partial", partial_rows(profile, group.parts), [&](const GroupPart& part) {
    json.field("layer", part.row.layer);
    json.field("step", part.row.step < 0 ? std::nullopt : std::optional(part.row.step));
    write_timed_share(json, profile, part.mean_ms, part.basis);
  });
}

// For each layer, the module that has most of its time, and then that of each of its steps.
void write_homes(JsonWriter& json, const Profile& profile, const std::vector<Module>& modules) {
  std::map<RowId, std::pair<double, std::optional<std::size_t>>> homes;
  const std::vector<std::vector<GroupPart>> own = own_parts(modules);
  for (std::size_t module = 0; module < own.size(); ++module) {
    for (const GroupPart& part : own[module]) {
      auto& [most_ms, home] = homes[part.row];
      if (home && part.mean_ms.value_or(0) <= most_ms) continue;
      most_ms = part.mean_ms.value_or(0);
      home = module;
    }
  }
  json.key("homes").begin_array();
  for (int layer = 0; layer < std::ssize(profile.layers); ++layer) {
    json.begin_array();
    for (int step = -1; step < std::ssize(profile.layers[layer].steps); ++step)
      json.value(homes[{layer, step}].second);
    json.end_array();
  }
  json.end_array();
}

}  // namespace

std::vector<std::vector<GroupPart>> own_parts(const std::vector<Module>& modules) {
  std::vector<std::map<RowId, GroupPart>> in_children(modules.size());
  for (const Module& module : modules) {
    if (module.parent < 0) continue;
    for (const GroupPart& part : module.parts) {
      GroupPart& sum = in_children[module.parent][part.row];
      sum.mean_ms = sum.mean_ms.value_or(0) + part.mean_ms.value_or(0);
      sum.basis = std::max(sum.basis, part.basis);
    }
  }
  std::vector<std::vector<GroupPart>> own(modules.size());
  for (std::size_t id = 0; id < modules.size(); ++id) {
    for (const GroupPart& part : modules[id].parts) {
      const auto below = in_children[id].find(part.row);
      if (below == in_children[id].end()) {
        own[id].push_back(part);
        continue;
      }
      const double rest_ms = part.mean_ms.value_or(0) - below->second.mean_ms.value_or(0);
      if (rest_ms > kRounding * part.mean_ms.value_or(0))
        own[id].push_back({part.row, rest_ms, std::max(part.basis, below->second.basis)});
    }
  }
  return own;
}

void write_timed_share(JsonWriter& json, const Profile& profile, std::optional<double> mean_ms, Basis basis) {
  json.field("mean_ms", mean_ms);
  json.field("share",
             mean_ms && profile.total_ms > 0.0 ? std::optional(profile.share_of(*mean_ms)) : std::nullopt);
  json.field_or_null("basis", mean_ms ? name_of(basis) : "");
}

void write_row_ids(JsonWriter& json, const std::vector<RowId>& rows) {
  std::vector<int> layers;
  layers.reserve(rows.size());
  for (const RowId row : rows) layers.push_back(row.layer);
  sort_unique(layers);
  json.field("layers", layers);
  json.key("steps").begin_array();
  for (const RowId row : rows) {
    if (row.step >= 0) json.value(std::vector{row.layer, row.step});
  }
  json.end_array();
}

void write_report_groups(JsonWriter& json, const Profile& profile, const Report& report) {
  const auto write_group = [&](const Group& group) { write_group_members(json, profile, group); };
  json.key("groupings").begin_object();
  for (const Grouping& grouping : report.groupings) json.objects(grouping.by, grouping.groups, write_group);
  json.objects("part", report.main_modules, write_group);
  json.objects(report.reformats.by, report.reformats.groups, write_group);
  json.end_object();
  json.key("rest").begin_object();
  write_group(report.rest);
  json.end_object();
  Basis basis = Basis::kMeasured;
  for (const Group& cause : report.reformats.groups) basis = std::max(basis, cause.basis);
  json.key("reformats").begin_object();
  write_timed_share(json, profile, report.reformat_ms, basis);
  json.end_object();
}

void write_report_modules(JsonWriter& json, const Profile& profile, const Report& report) {
  json.objects("modules", report.modules, [&](const Module& module) {
    write_group_members(json, profile, module);
    json.field("label", module.label);
    json.field("parent", module.parent < 0 ? std::nullopt : std::optional(module.parent));
    json.key("own").begin_object();
    write_timed_share(json, profile, report.module_own_ms[&module - report.modules.data()], module.basis);
    json.end_object();
  });
  write_homes(json, profile, report.modules);
}

}  // namespace layerscope
