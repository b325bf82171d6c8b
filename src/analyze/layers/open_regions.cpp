#include "analyze/layers/open_regions.hpp"

#include <algorithm>
#include <utility>

#include "analyze/layers/passes.hpp"

namespace layerscope {

std::optional<OpenedProfile> open_regions(const Assessment& profile) {
  if (std::ranges::all_of(profile.layers, [](const Layer& layer) { return layer.steps.empty(); }))
    return std::nullopt;
  OpenedProfile opened{Profile{profile, {}, {}}, {}};
  std::vector<Layer> closed = std::exchange(opened.profile.layers, {});
  for (int id = 0; id < std::ssize(closed); ++id) {
    for_each_step(closed[id], [&](Layer& row) {
      opened.profile.layers.push_back(std::move(row));
      opened.layer_ids.push_back(id);
    });
  }
  opened.profile.edges = find_edges(opened.profile.layers);
  return opened;
}

}  // namespace layerscope
