#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analyze/trace/layer_rows.hpp"

namespace layerscope {

// Keeps the work of compiled regions apart, in the order of its launch. A step is one kernel, with the memset
// that prepares it and the kernel that finishes it.
class RegionSteps {
 public:
  RegionSteps(const LaunchTimeline& timeline, std::size_t runs)
      : timeline_(timeline), runs_(runs), samples_(runs) {}

  // Whether the compiler wrote the kernel, or put a range of its own around it.
  [[nodiscard]] bool is_compiled(OpId op) const;
  // The first call for a row sets the order of its steps.
  void lay_out(std::int32_t row, std::span<const OpId> ops);
  // `ops` is all of the row's work in that run.
  void add(std::int32_t row, const Run& run, std::span<const OpId> ops);
  void give_to(std::vector<Layer>& layers);

 private:
  struct Found {
    std::int32_t row = 0;
    Layer step;
  };
  template <typename Visit>
  void for_each(std::int32_t row, std::span<const OpId> ops, Visit visit);
  [[nodiscard]] StringId range_around(OpId op) const;

  const LaunchTimeline& timeline_;
  std::size_t runs_;
  LayerSamples samples_;
  std::vector<Found> steps_;
  // The key is the row, the kernel, the range, and how often those two have come before.
  std::map<std::tuple<std::int32_t, StringId, StringId, std::uint32_t>, std::int32_t> ids_;
};

}  // namespace layerscope
