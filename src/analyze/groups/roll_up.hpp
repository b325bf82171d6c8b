#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/group.hpp"
#include "model/profile.hpp"

// One roll-up serves every grouping: each row's time is cut into labelled parts that add up to it.
namespace layerscope {

// A layer, or a step of one.
struct TimedRow {
  const Layer* row = nullptr;
  int layer = 0;
};

// `by_nodes` keeps a region whole if none of its steps could be placed.
std::vector<TimedRow> timed_rows(const LayerList& profile, bool by_nodes);

struct LayerPart {
  std::string label;
  double share = 1;
  Basis basis = Basis::kMeasured;
  std::int64_t repeats = 1;
  bool is_guess = false;  // even if the whole row has this label
};

inline constexpr std::string_view kReformatGroup = "(reformats and copies)";

// A part for each of the row's sources, or one that says why it has none.
std::vector<LayerPart> source_parts(const Layer& row);

// `divide` gives the parts of the row at an index. With `by_nodes`, several are those of its sources.
std::vector<Group> roll_up(const Breakdown& profile, const std::vector<TimedRow>& rows, bool by_nodes,
                           const std::function<std::vector<LayerPart>(std::size_t)>& divide);

}  // namespace layerscope
