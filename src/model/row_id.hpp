#pragma once

#include <compare>

namespace layerscope {

// A layer, or one of its steps.
struct RowId {
  int layer = 0;
  int step = -1;  // -1 for the layer itself
  friend auto operator<=>(const RowId&, const RowId&) = default;
};

}  // namespace layerscope
