#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.hpp"

// A recorder that pauses, or is killed, leaves launches without their work and work without its launch.
namespace layerscope {

// For a recording that was cut short: the time up to which every launch has its work, at most `end`.
Nanoseconds complete_until(const Trace& trace, Nanoseconds end);

// Removes the work that was not launched inside one of the trace's windows, which must be in order.
// The calls made while only the host was watched are kept apart.
void keep_work_of_windows(Trace& trace);

// Once CUPTI is off, a graph's later launches still write their end times over those of its last traced
// launch (seen with CUPTI 13.0). So a window ends before that launch, unless it had finished by then.
void cut_overwritten_graph_launches(Trace& trace);

// Before 13.1 Update 1, CUPTI can give a graph's launch and its work wrong correlation ids once it has been
// off. This removes the first later window that shows it before `until`, with all that follows, and gives
// their number.
std::int64_t drop_windows_with_wrong_ids(Trace& trace, Nanoseconds until,
                                         const std::vector<std::uint32_t>& untimed);

// Opens a gap in the windows at each call that has `untimed` work, so that its inference counts as cut and
// not as fast. Gives how much of that work was launched in a window. `untimed` holds correlation ids, in
// order.
std::int64_t cut_out_untimed_launches(Trace& trace, const std::vector<std::uint32_t>& untimed);

// Launches of kernels and graphs, in the windows if there are any, that neither ran nor went into a graph.
std::int64_t count_launches_without_work(const Trace& trace);

}  // namespace layerscope
