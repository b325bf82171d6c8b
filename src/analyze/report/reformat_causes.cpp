#include <algorithm>
#include <map>

#include "analyze/report/build_report.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

bool touches_dla(const Profile& profile, std::size_t id) {
  const auto is_dla = [&](std::size_t other) {
    return other < profile.layers.size() && profile.layers[other].device == Device::kDla;
  };
  return contains(profile.layers[id].name, "nvm") || is_dla(id + 1) || (id > 0 && is_dla(id - 1));
}

std::string cause_of_reformat(const Profile& profile, std::size_t id) {
  const LayerDetail& detail = profile.layers[id].detail;
  if (touches_dla(profile, id)) return "To or from the DLA";
  if (detail.origin == "CONCAT") return "Copy for a concatenation";
  if (detail.origin == "SLICE") return "Copy for a slice";
  const bool lone_quantize = detail.origin == "QDQ";
  if (detail.from_model || detail.inputs.empty() || detail.outputs.empty()) {
    return lone_quantize ? "Unfused Q/DQ" : "Unknown without detailed layer information";
  }
  const Tensor& input = detail.inputs.front();
  const Tensor& output = detail.outputs.front();
  if (!input.dtype.empty() && !output.dtype.empty() && input.dtype != output.dtype) {
    return formatted("{}, {} to {}", lone_quantize ? "Unfused Q/DQ" : "Precision", input.dtype, output.dtype);
  }
  if (lone_quantize) return "Unfused Q/DQ";
  if (input.format.empty() || output.format.empty()) return "Unknown without detailed layer information";
  return input.format == output.format ? "Plain copy" : "Layout change";
}

}  // namespace

Grouping reformats_by_cause(const Profile& profile) {
  std::map<std::string, Group> causes;
  for (std::size_t id = 0; id < profile.layers.size(); ++id) {
    if (profile.layers[id].role != Role::kReformat) continue;
    Group& group = causes[cause_of_reformat(profile, id)];
    group.layers.push_back(static_cast<int>(id));
    add_time(group.mean_ms, group.basis, profile.layers[id]);
  }
  Grouping grouping{"reformat", {}};
  for (auto& [name, group] : causes) {
    group.name = name;
    grouping.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(grouping.groups,
                           [](const Group& a, const Group& b) { return a.mean_ms > b.mean_ms; });
  return grouping;
}

}  // namespace layerscope
