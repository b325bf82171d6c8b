#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/timeline.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {

// The same time, as stretches that are in order and apart.
std::vector<Stretch> merge_stretches(std::vector<Stretch> stretches);

// Chooses where a timeline keeps every event, so that at most `budget` of the sorted `starts` fall inside:
// the `selectable` inferences in their order, the start of each phase, then inferences spread over the trace.
// A stretch includes its start and not its end.
std::vector<Stretch> choose_detail_stretches(const TraceSummary& trace,
                                             const std::vector<std::int32_t>& selectable,
                                             const std::vector<Nanoseconds>& starts, std::size_t budget);

}  // namespace layerscope
