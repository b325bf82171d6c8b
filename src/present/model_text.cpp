#include "present/text_sections.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kUnknownNodesShown = 5;
constexpr std::size_t kRegionsShown = 3;
constexpr std::size_t kRegionNodesShown = 5;

std::string folding_reasons(const ModelJoin& join) {
  std::map<std::string_view, std::int64_t> counts;
  for (const NodeJoin& node : join.nodes) {
    if (node.fate == NodeFate::kFolded) ++counts[name_of(node.reason)];
  }
  std::vector<std::string> parts;
  for (const auto& [reason, count] : counts) parts.push_back(formatted("{} {}", format_count(count), reason));
  return parts.empty() ? "" : formatted(" ({})", layerscope::join(parts, ", "));
}

void print_unknown_nodes(Terminal& terminal, const SourceGraph& model, const ModelJoin& join) {
  std::vector<std::string> names;
  for (std::size_t id = 0; id < join.nodes.size() && names.size() <= kUnknownNodesShown; ++id) {
    if (join.nodes[id].fate != NodeFate::kUnknown) continue;
    names.push_back(names.size() < kUnknownNodesShown ? model.nodes[id].name
                                                      : "and more, which --json lists");
  }
  terminal.paragraph(layerscope::join(names, ", "), 2, {"Unknown: ", Ink::kYellow});
}

void print_region(Terminal& terminal, const Layer& layer) {
  std::vector<std::size_t> order(layer.sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [&](std::size_t a, std::size_t b) { return layer.source_shares[a] > layer.source_shares[b]; });
  std::vector<std::vector<Cell>> rows;
  const auto add_row = [&](double share, const std::string& name, Ink ink) {
    rows.push_back({{format_ms(share * layer.mean_ms.value_or(0))}, {format_percent(share)}, {name, ink}});
  };
  double rest = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (rank < kRegionNodesShown)
      add_row(layer.source_shares[order[rank]], layer.sources[order[rank]], Ink::kPlain);
    if (rank >= kRegionNodesShown) rest += layer.source_shares[order[rank]];
  }
  if (order.size() > kRegionNodesShown) {
    add_row(rest, counted(static_cast<std::int64_t>(order.size() - kRegionNodesShown), "other node"),
            Ink::kDim);
  }
  constexpr std::size_t kLongestTitle = 120;
  terminal.blank();
  terminal.paragraph(formatted("Inside {} (estimated). The true ranking is unknown:",
                               layer.name.size() > kLongestTitle
                                   ? formatted("{{{}...{}}}", layer.sources.front(), layer.sources.back())
                                   : layer.name),
                     2);
  terminal.table({{"ms"}, {"Share"}, {"Node", Column::Kind::kName}}, rows);
}

void print_regions(Terminal& terminal, const Profile& profile) {
  std::vector<const Layer*> regions;
  for (const Layer& layer : profile.layers) {
    if (is_divided_blind(layer) && !layer.source_shares.empty()) regions.push_back(&layer);
  }
  std::ranges::stable_sort(regions, [](const Layer* a, const Layer* b) { return a->mean_ms > b->mean_ms; });
  regions.resize(std::min(regions.size(), kRegionsShown));
  for (const Layer* region : regions) print_region(terminal, *region);
}

void print_placement(Terminal& terminal, const Profile& profile) {
  std::map<PlacedBy, double> times;
  double total = 0;
  for (const Layer& layer : profile.layers) {
    for (const Layer& step : layer.steps) {
      times[step.placed_by] += step.mean_ms.value_or(0);
      total += step.mean_ms.value_or(0);
    }
  }
  if (total <= 0) return;
  std::vector<std::string> parts;
  for (const auto& [evidence, words] :
       {std::pair(PlacedBy::kMetadata, "placed by the layer information"),
        std::pair(PlacedBy::kRange, "placed by TensorRT's ranges"),
        std::pair(PlacedBy::kName, "placed by their region's name"),
        std::pair(PlacedBy::kAlignment, "placed by aligning them with the model"),
        std::pair(PlacedBy::kNeighbour, "guessed from a neighbour"),
        std::pair(PlacedBy::kNothing, "not placed")}) {
    if (times.contains(evidence))
      parts.push_back(formatted("{} {}", format_percent(times[evidence] / total), words));
  }
  terminal.paragraph(formatted("Of the compiled kernels' time: {}.", layerscope::join(parts, ", ")), 2);
}

}  // namespace

void print_model(Terminal& terminal, const Profile& profile) {
  if (!profile.model || !profile.model_join || profile.model_only) return;
  const ModelJoin& join = *profile.model_join;
  terminal.heading("Model");
  terminal.paragraph(
      formatted("{} has {}: {} in layers{}, {} folded away{}, {} unknown.", profile.model->path,
                counted(std::ssize(join.nodes), "node"), format_count(join.count(NodeFate::kLayer)),
                join.guessed() > 0 ? formatted(" ({} of them guessed from the order, as nothing names them)",
                                               format_count(join.guessed()))
                                   : "",
                format_count(join.count(NodeFate::kFolded)), folding_reasons(join),
                format_count(join.count(NodeFate::kUnknown))),
      2);
  print_unknown_nodes(terminal, *profile.model, join);
  print_placement(terminal, profile);
  print_regions(terminal, profile);
}

}  // namespace layerscope
