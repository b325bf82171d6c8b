#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_set>

#include "analyze/join/join.hpp"
#include "analyze/join/match_names.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"

namespace layerscope {
namespace {

void check_times_within(const Evidence& part, const Evidence& whole) {
  const LayerTable& rows = *part.times;
  const LayerTable& others = *whole.times;
  if (rows.iterations && others.iterations && rows.iterations != others.iterations) {
    refuse_different_runs(part, whole,
                          formatted("one covers {} and the other {}", counted(*rows.iterations, "iteration"),
                                    format_count(*others.iterations)));
  }
  const std::vector<int> matches = match_by_name(rows.layers, others.layers);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Layer& row = rows.layers[i];
    const double ms = row.mean_ms.value_or(0);
    if (matches[i] == kUnmatched) {
      if (others.partial || (others.omits_zeros && ms == 0)) continue;
      refuse_different_runs(part, whole, formatted("only the first has the layer {}", quoted_name(row.name)));
    }
    const double other_ms = others.layers[static_cast<std::size_t>(matches[i])].mean_ms.value_or(0);
    // trtexec adds in single precision, and exports six digits.
    if (std::abs(ms - other_ms) > rows.resolution_ms + others.resolution_ms + (1e-3 * ms)) {
      refuse_different_runs(part, whole,
                            formatted("{} takes {:.4g} ms in one and {:.4g} ms in the other",
                                      quoted_name(row.name), ms, other_ms));
    }
  }
}

void check_names_within(const Evidence& part, const Evidence& whole,
                        std::optional<LayerTable> Evidence::* list) {
  if ((whole.*list)->partial) return;
  const std::vector<Layer>& layers = (part.*list)->layers;
  const std::vector<int> matches = match_by_name(layers, (whole.*list)->layers);
  const auto lone = std::ranges::find(matches, kUnmatched);
  if (lone == matches.end()) return;
  const std::string& name = layers[static_cast<std::size_t>(lone - matches.begin())].name;
  refuse_different_runs(part, whole, formatted("only the first has the layer {}", quoted_name(name)));
}

template <typename CheckWithin>
Evidence* choose_fullest(std::vector<Evidence>& files, std::optional<LayerTable> Evidence::* list,
                         CheckWithin check_within) {
  const auto fullness = [&](const Evidence& file) {
    const LayerTable& table = *(file.*list);
    return std::tuple(!table.partial, !table.names_only, table.layers.size(), -table.resolution_ms);
  };
  Evidence* best = nullptr;
  for (Evidence& file : files) {
    if (!(file.*list)) continue;
    if (best != nullptr) {
      check_within(*best, file);
      check_within(file, *best);
    }
    if (best == nullptr || fullness(file) > fullness(*best)) best = &file;
  }
  return best;
}

std::size_t best_matching_profile(const LayerTable& graph, const std::vector<std::size_t>& bounds,
                                  const std::vector<Layer>& timed) {
  std::unordered_set<std::string_view> names;
  for (const Layer& layer : timed) names.insert(layer.name);
  std::vector<int> hits(bounds.size() - 1);
  for (std::size_t profile = 0; profile < hits.size(); ++profile) {
    for (std::size_t i = bounds[profile]; i < bounds[profile + 1]; ++i)
      hits[profile] += names.contains(graph.layers[i].name) ? 1 : 0;
  }
  return static_cast<std::size_t>(std::ranges::max_element(hits) - hits.begin());
}

}  // namespace

Evidence* choose_times(std::vector<Evidence>& files) {
  return choose_fullest(files, &Evidence::times, check_times_within);
}

Evidence* choose_list(std::vector<Evidence>& files, std::optional<LayerTable> Evidence::* list) {
  return choose_fullest(files, list, [&](const Evidence& part, const Evidence& whole) {
    check_names_within(part, whole, list);
  });
}

void choose_optimization_profile(std::vector<Evidence>& files, const std::vector<Layer>& timed,
                                 const Options& options, std::vector<std::string>& warnings) {
  for (Evidence& file : files) {
    for (auto* const list : {&file.graph, &file.build_graph}) {
      if (!*list) continue;
      LayerTable& graph = **list;
      std::vector<std::size_t> bounds{0};
      extend(bounds, graph.profile_starts);
      bounds.push_back(graph.layers.size());
      const std::size_t count = bounds.size() - 1;
      const std::size_t chosen = options.optimization_profile
                                     ? static_cast<std::size_t>(*options.optimization_profile)
                                 : count > 1 ? best_matching_profile(graph, bounds, timed)
                                             : 0;
      if (chosen >= count) {
        throw Error(
            file.file.path, "",
            formatted("it lists {}", counted(static_cast<std::int64_t>(count), "optimisation profile")),
            formatted("Give --profile from 0 to {}", count - 1));
      }
      if (count == 1) continue;
      graph.layers.resize(bounds[chosen + 1]);
      graph.layers.erase(graph.layers.begin(),
                         graph.layers.begin() + static_cast<std::ptrdiff_t>(bounds[chosen]));
      warnings.push_back(
          formatted("{}: it lists {} optimisation profiles; this is profile {} (--profile picks another)",
                    file.file.path, count, chosen));
    }
  }
}

}  // namespace layerscope
