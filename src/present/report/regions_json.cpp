// What is inside the compiled regions: the module tree with each module's kernels under it.
#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "present/report/page_data.hpp"

namespace layerscope {
namespace {

// TensorRT 10 lists a region's kernels as layers of their own.
bool is_compiled(const Layer& layer) {
  return layer.name.starts_with("{ForeignNode") || layer.compiled ||
         layer.placed_by == PlacedBy::kAlignment || layer.placed_by == PlacedBy::kNeighbour;
}

// Rows that are alike, as one kernel is in each of a folded block's repeats.
struct RowSum {
  std::string_view name;
  PlacedBy placed_by = PlacedBy::kNothing;
  std::optional<double> mean_ms{};
  Basis basis = Basis::kMeasured;
  bool is_divided = false;  // other modules have the rest of its time
  std::vector<RowId> rows{};

  void add(const Profile& profile, const GroupPart& part) {
    rows.push_back(part.row);
    if (!part.mean_ms) return;
    mean_ms = mean_ms.value_or(0) + *part.mean_ms;
    basis = std::max(basis, part.basis);
    is_divided = is_divided || *part.mean_ms < (1 - 1e-9) * profile.row(part.row).mean_ms.value_or(0);
  }
};

// The roll-up keeps a region whole if none of its steps could be placed, but their times are still known.
std::vector<GroupPart> with_regions_opened(const Profile& profile, const std::vector<GroupPart>& parts) {
  std::vector<GroupPart> opened;
  for (const GroupPart& part : parts) {
    const Layer& row = profile.row(part.row);
    if (row.steps.empty() || part.mean_ms != row.mean_ms) {
      opened.push_back(part);
      continue;
    }
    for (int step = 0; step < std::ssize(row.steps); ++step)
      opened.push_back({{part.row.layer, step}, row.steps[step].mean_ms, row.steps[step].basis});
  }
  return opened;
}

// The sums are in the order in which their kernels first run.
std::vector<RowSum> sums_by_kernel(const Profile& profile, const std::vector<GroupPart>& parts) {
  std::vector<RowSum> sums;
  std::map<std::pair<std::string_view, PlacedBy>, std::size_t> places;
  for (const GroupPart& part : with_regions_opened(profile, parts)) {
    const Layer& row = profile.row(part.row);
    const auto [place, is_new] = places.try_emplace({row.name, row.placed_by}, sums.size());
    if (is_new) sums.push_back({row.name, row.placed_by});
    sums[place->second].add(profile, part);
  }
  return sums;
}

void write_row_sum(JsonWriter& json, const Profile& profile, const RowSum& sum) {
  json.field("name", sum.name);
  // The title leaves out the module, as the tree already shows it.
  const Layer& first = profile.row(sum.rows.front());
  json.field("title", first.title_without_place.empty() ? first.title : first.title_without_place);
  json.field_or_null("placed_by", name_of(sum.placed_by));
  write_timed_share(json, profile, sum.mean_ms, sum.basis);
  json.field("is_divided", sum.is_divided);
  json.field("count", sum.rows.size());
  write_row_ids(json, sum.rows);
}

void write_kernel_tree(JsonWriter& json, std::string_view key, const Profile& profile,
                       const std::vector<Module>& modules) {
  const std::vector<std::vector<GroupPart>> own = own_parts(modules);
  json.objects(key, modules, [&](const Module& module) {
    json.field("name", module.name);
    json.field("label", module.label);
    json.field("parent", module.parent < 0 ? std::nullopt : std::optional(module.parent));
    write_timed_share(json, profile, module.mean_ms, module.basis);
    json.field("repeats", module.repeats);
    json.field("each_ms", module.mean_ms
                              ? std::optional(*module.mean_ms / static_cast<double>(module.repeats))
                              : std::nullopt);
    json.field("is_compiled",
               std::ranges::any_of(module.layers, [&](int id) { return is_compiled(profile.layers[id]); }));
    std::vector<RowId> rows;
    for (const GroupPart& part : module.parts) rows.push_back(part.row);
    write_row_ids(json, rows);
    json.objects("kernels", sums_by_kernel(profile, own[&module - modules.data()]),
                 [&](const RowSum& sum) { write_row_sum(json, profile, sum); });
  });
}

// How much of the compiled time each kind of evidence placed.
std::vector<RowSum> sums_by_evidence(const Profile& profile, const std::vector<int>& compiled) {
  std::map<PlacedBy, RowSum> sums;
  for (const int id : compiled) {
    const Layer& layer = profile.layers[id];
    for (const GroupPart& part : with_regions_opened(profile, {{{id}, layer.mean_ms, layer.basis}})) {
      const PlacedBy evidence = profile.row(part.row).placed_by;
      sums.try_emplace(evidence, RowSum{name_of(evidence), evidence}).first->second.add(profile, part);
    }
  }
  std::vector<RowSum> listed;
  listed.reserve(sums.size());
  for (auto& [evidence, sum] : sums) listed.push_back(std::move(sum));
  return listed;
}

}  // namespace

void write_regions(JsonWriter& json, const Profile& profile, const Report& report) {
  std::vector<int> compiled;
  for (int id = 0; id < std::ssize(profile.layers); ++id) {
    if (is_compiled(profile.layers[id])) compiled.push_back(id);
  }
  if (!json.begin_object_if("regions", !compiled.empty())) return;
  json.field("layers", compiled);
  json.objects("evidence", sums_by_evidence(profile, compiled),
               [&](const RowSum& sum) { write_row_sum(json, profile, sum); });
  write_kernel_tree(json, "folded", profile, report.folded_modules);
  write_kernel_tree(json, "unfolded", profile, report.modules);
  json.end_object();
}

}  // namespace layerscope
