#include "present/profile_views.hpp"

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

std::string csv_text(std::string_view text) {
  std::string cell = printable(text);  // CSV is printed to terminals too
  if (const std::string_view shown = trim(cell); !shown.empty() && contains("=+-@", shown.substr(0, 1)))
    cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string csv_number(const std::optional<double>& value) {
  return value ? formatted("{:.9g}", *value) : "";
}

// The time, its share and its basis.
std::string csv_time_cells(const Profile& profile, const std::optional<double>& ms, Basis basis) {
  if (!ms) return ",,";
  return formatted("{},{},{}", csv_number(ms),
                   profile.total_ms > 0.0 ? csv_number(profile.share_of(*ms)) : "", name_of(basis));
}

}  // namespace

std::string layers_csv(const Profile& profile, bool steps) {
  std::string csv =
      "id,engine,name,mean_ms,share,basis,reported_ms,median_ms,role,device,type,precision,tactic,sources,"
      "title";
  csv += steps ? ",step\n" : "\n";
  for (const Layer& layer : profile.layers) {
    const auto add = [&](const Layer& row) {
      csv += formatted("{},{},{},{},{},{},{},{},{},{},{},{},{}", &layer - profile.layers.data(), layer.engine,
                       csv_text(row.name), csv_time_cells(profile, row.mean_ms, row.basis),
                       csv_number(row.reported_ms), csv_number(row.spread.median), name_of(row.role),
                       name_of(row.device), csv_text(row.type), csv_text(row.precision),
                       csv_text(row.detail.tactic), csv_text(join(row.sources, " + ")), csv_text(row.title));
      csv += !steps ? "\n" : &row == &layer ? ",\n" : formatted(",{}\n", &row - layer.steps.data());
    };
    steps ? for_each_step(layer, add) : add(layer);
  }
  return csv;
}

std::string stages_csv(const Frame& frame) {
  std::string csv = "name,mean_ms,share,basis,cpu_ms,gpu_ms,wait_ms,engine,lane,place\n";
  for (const Stage& stage : frame.stages) {
    const bool has_share = stage.lane == 0 && frame.mean_ms() > 0;
    csv += formatted("{},{},{},{},{},{},{},{},{},{}\n", csv_text(stage.name), csv_number(stage.mean_ms),
                     has_share ? csv_number(stage.mean_ms / frame.mean_ms()) : "", name_of(stage.basis),
                     csv_number(stage.cpu_ms), csv_number(stage.gpu_ms), csv_number(stage.wait_ms),
                     stage.engines.empty() ? "" : std::to_string(stage.engines.front()), stage.lane,
                     csv_text(stage.place));
  }
  return csv;
}

std::string groups_csv(const Profile& profile, const Grouping& grouping) {
  std::string csv = "name,mean_ms,share,basis,layer_count";
  csv += profile.model_only ? ",flops,weights,bytes\n" : "\n";
  for (const Group& group : grouping.groups) {
    csv += formatted("{},{},{}", csv_text(group.name), csv_time_cells(profile, group.mean_ms, group.basis),
                     group.layers.size());
    const GroupWork& work = group.work;
    csv += profile.model_only ? formatted(",{},{},{}\n", csv_number(work.operations),
                                          csv_number(work.weights), csv_number(work.bytes))
                              : "\n";
  }
  return csv;
}

}  // namespace layerscope
