#include "analyze/report/build_report.hpp"

#include <algorithm>
#include <numeric>

#include "analyze/groups/groups.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kSlowestLayers = 10;

std::string last_path_part(std::string_view path) {
  const std::size_t slash = path.find_last_of("/\\");
  return std::string(slash == std::string_view::npos ? path : path.substr(slash + 1));
}

std::string report_title(const Profile& profile) {
  if (!profile.run.model.empty()) return last_path_part(profile.run.model);
  if (profile.inputs.empty()) return "Profile";
  // Files that are not named after their run have stock names, so their folder says more.
  const std::string& path = profile.inputs.front().path;
  const std::size_t slash = path.rfind('/');
  const std::string stem = path.substr(0, path.find('.', slash + 1)) + '.';
  const auto has_stem = [&](const auto& input) { return input.path.starts_with(stem); };
  const std::string name = last_path_part(path);
  const bool is_process_id = std::ranges::all_of(before(name, "."), is_digit);
  if (slash != std::string::npos && (is_process_id || !std::ranges::all_of(profile.inputs, has_stem))) {
    std::string folder = last_path_part(std::string_view(path).substr(0, slash));
    if (folder.find_first_not_of('.') != std::string::npos) return folder;
  }
  return last_path_part(profile.model ? profile.model->path : path);
}

void pick_slowest(const Profile& profile, Report& report) {
  if (!profile.total_ms) return;
  std::vector<int> order(profile.layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [&](int a, int b) { return profile.layers[a].mean_ms > profile.layers[b].mean_ms; });
  for (const int id : order) {
    if (report.slowest.size() < kSlowestLayers && profile.layers[id].mean_ms) {
      report.slowest.push_back(id);
    } else {
      report.rest.layers.push_back(id);
      add_time(report.rest.mean_ms, report.rest.basis, profile.layers[id]);
    }
  }
  report.rest.name = counted(std::ssize(report.rest.layers), "other layer");
}

std::vector<double> own_times(const std::vector<Module>& modules) {
  std::vector<double> own;
  own.reserve(modules.size());
  for (const Module& module : modules) {
    own.push_back(module.mean_ms.value_or(0));
    if (module.parent >= 0) own[module.parent] -= module.mean_ms.value_or(0);
  }
  for (std::size_t id = 0; id < own.size(); ++id) {
    const bool is_rounding = own[id] < 1e-9 * modules[id].mean_ms.value_or(0);
    if (is_rounding) own[id] = 0;
  }
  return own;
}

}  // namespace

void add_time(std::optional<double>& sum_ms, Basis& basis, const Layer& layer) {
  if (!layer.mean_ms) return;
  sum_ms = sum_ms.value_or(0) + *layer.mean_ms;
  basis = std::max(basis, layer.basis);
}

Report build_report(const Profile& profile) {
  Report report;
  report.title = report_title(profile);
  report.headline = choose_headline(profile);
  pick_slowest(profile, report);
  for (const GroupBy by : {GroupBy::kModule, GroupBy::kSource, GroupBy::kType, GroupBy::kPrecision,
                           GroupBy::kTactic, GroupBy::kKernel}) {
    report.groupings.push_back(group_layers(profile, by));
  }
  if (std::optional<Grouping> main = main_modules(profile)) report.main_modules = std::move(main->groups);
  report.modules = module_tree(profile);
  report.folded_modules = module_tree(profile, true);
  report.module_own_ms = own_times(report.modules);
  report.reformats = reformats_by_cause(profile);
  for (const Group& cause : report.reformats.groups) {
    if (cause.mean_ms) report.reformat_ms = report.reformat_ms.value_or(0) + *cause.mean_ms;
  }
  report.memory = memory_use(profile);
  report.folds = find_folds(profile, report.modules);
  report.latency = latency_series(profile);
  report.timeline = build_timeline(profile, report.latency);
  return report;
}

}  // namespace layerscope
