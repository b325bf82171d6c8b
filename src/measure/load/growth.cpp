#include "measure/load/growth.hpp"

#include <algorithm>
#include <map>

#include "analyze/diff/diff.hpp"
#include "analyze/groups/groups.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kMostGrowingParts = 10;

std::vector<Growth::Part> largest_rises(std::vector<Growth::Part> parts) {
  const auto rise = [](const Growth::Part& part) { return part.to_ms - part.from_ms; };
  std::erase_if(parts, [&](const Growth::Part& part) { return rounds_to_no_time(rise(part)); });
  std::ranges::stable_sort(parts, std::greater{}, rise);
  parts.resize(std::min(parts.size(), kMostGrowingParts));
  return parts;
}

}  // namespace

std::vector<ModuleTime> module_times(const Profile& profile) {
  std::vector<ModuleTime> modules;
  for (const Group& group : group_layers(profile, GroupBy::kModule, kPartsOfBlocks, true).groups) {
    if (group.mean_ms) modules.push_back({group.name, *group.mean_ms});
  }
  return modules;
}

std::vector<Growth> growth_of_modules(const std::vector<LoadPoint>& points) {
  std::map<std::optional<DecoderPhase>, Growth> by_phase;
  for (int id = 0; id < std::ssize(points); ++id) {
    if (!points[id].modules.empty())
      by_phase.try_emplace(points[id].phase, Growth{id, id, true}).first->second.to = id;
  }
  std::vector<Growth> found;
  for (auto& [phase, growth] : by_phase) {
    std::map<std::string, double> earlier;
    for (const ModuleTime& module : points[growth.from].modules) earlier[module.name] = module.mean_ms;
    // A module that the first point lacks has an unknown time there, and did not grow from 0.
    for (const ModuleTime& module : points[growth.to].modules) {
      if (earlier.contains(module.name))
        growth.parts.push_back({module.name, earlier[module.name], module.mean_ms});
    }
    growth.parts = largest_rises(std::move(growth.parts));
    if (!growth.parts.empty()) found.push_back(growth);
  }
  return found;
}

std::vector<Growth::Part> growth_of_layers(const Profile& from, const Profile& to) {
  const Diff diff = diff_profiles(from, to);
  std::map<std::string_view, std::string_view> titles;
  for (const Layer& layer : to.layers) titles.emplace(layer.name, layer.title);
  std::vector<Growth::Part> parts;
  for (const DiffGroup& group : diff.kernel_groups.empty() ? diff.groups : diff.kernel_groups) {
    const auto title = titles.find(group.name);
    parts.push_back({title == titles.end() ? group.name : std::string(title->second), group.sides.front().ms,
                     group.sides.back().ms});
  }
  return diff.timed ? largest_rises(std::move(parts)) : std::vector<Growth::Part>();
}

}  // namespace layerscope
