#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyze/trace/run.hpp"

// The steps from a timeline to its inferences and engines, a file each.
namespace layerscope {

// Every inference of the trace, in order of its start, with its times. It settles which ranges are layers.
std::vector<Run> find_inferences(LaunchTimeline& timeline);

// The inferences that the trace marks itself, by a range or a graph launch. `lanes` go by thread.
// Sets `is_inference` on those ranges, and takes a range around a whole loop out of play.
std::vector<Run> find_marked_runs(LaunchTimeline& timeline, const std::vector<Lane>& lanes);

// The inferences that only the order of the work shows, in what `marked` leaves of each lane.
std::vector<Run> find_unmarked_runs(const LaunchTimeline& timeline, const std::vector<Lane>& lanes,
                                    const std::vector<Run>& marked);

// Finds runs in work that names its framework node. Each node runs once an inference, in any order.
std::vector<Run> find_runs_by_nodes(const LaunchTimeline& timeline, const std::vector<Lane>& lanes);

// Gives each run the work that recurs just outside it: its input's and output's copies, and the kernels
// that prepare and finish it. Work that happens once, such as loading weights or a rebuild, stays apart.
void attach_neighbours(const LaunchTimeline& timeline, const std::vector<Lane>& lanes,
                       std::vector<Run>& runs);

// Sorts runs into engines by the layers that they hold, whatever thread, process or GPU ran them, and
// returns how many there are. Marks the runs that the recording cut, and drops the doubtful ones.
std::size_t sort_into_engines(LaunchTimeline& timeline, std::vector<Run>& runs);

// Decides which inferences built or warmed up their engine. Returns, for each run, why it is not steady.
std::vector<std::string> set_run_phases(const LaunchTimeline& timeline, std::vector<Run>& runs,
                                        std::size_t engines);

}  // namespace layerscope
