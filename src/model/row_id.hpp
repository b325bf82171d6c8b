#pragma once

#include <compare>
#include <vector>

namespace layerscope {

// A layer, or one of its steps.
struct RowId {
  int layer = 0;
  int step = -1;  // -1 for the layer itself
  friend auto operator<=>(const RowId&, const RowId&) = default;
};

inline std::vector<RowId> as_rows(const std::vector<int>& layers) {
  std::vector<RowId> rows;
  rows.reserve(layers.size());
  for (const int layer : layers) rows.push_back({layer});
  return rows;
}

}  // namespace layerscope
