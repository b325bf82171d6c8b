#include <algorithm>

#include "analyze/diff/judge.hpp"

namespace layerscope {

// Stages are matched by name. One that only some runs have goes after the stage that it followed there.
void compare_stages(const std::vector<const Profile*>& profiles, Diff& diff) {
  if (!std::ranges::all_of(profiles, [](const Profile* profile) { return profile->frame.has_value(); }))
    return;
  bool is_profiled = false, is_not_profiled = false;
  for (std::size_t run = 0; run < profiles.size(); ++run) {
    const std::optional<Frame>& frame = profiles[run]->frame;
    if (!frame) continue;
    diff.runs[run].frame_ms = frame->mean_ms();
    diff.runs[run].frames_per_second = frame->rate();
    (frame->includes_profiler ? is_profiled : is_not_profiled) = true;
    std::ptrdiff_t next = 0;
    for (const Stage& stage : frame->stages) {
      const std::string name = stage.lane == 0 ? stage.name : stage.name + " (beside the loop)";
      auto row = std::ranges::find(diff.stages, name, &DiffRow::name);
      if (row == diff.stages.end())
        row = diff.stages.insert(diff.stages.begin() + next,
                                 {name, std::vector<std::optional<double>>(profiles.size())});
      row->ms[run] = row->ms[run].value_or(0) + stage.mean_ms;
      next = row - diff.stages.begin() + 1;
    }
  }
  if (is_profiled && is_not_profiled) {
    diff.warnings.emplace_back(
        "Only some of the frames were timed under tracing, which slows every launch. Record each run for 500 "
        "frames or more, or each with --every-inference.");
  }
}

}  // namespace layerscope
