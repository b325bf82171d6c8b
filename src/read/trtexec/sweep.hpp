#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"

namespace layerscope {

// Finds the runs of a trtexec log that differ only in their streams or shapes.
class SweepFinder {
 public:
  void offer(const Evidence& run);
  // Null unless another run is like the one that is shown.
  [[nodiscard]] std::optional<Load> around(const Evidence& shown) const;

 private:
  struct Entry {
    std::string setup, model;  // `setup` is all that must be equal
    LoadPoint point;
  };
  static Entry entry_of(const Evidence& run);

  std::vector<Entry> entries_;
};

}  // namespace layerscope
