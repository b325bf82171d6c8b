#include "read/stages/frame_samples.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/statistics.hpp"
#include "base/strings.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kFirstFrames = 16;
constexpr double kWarmUpOverMedian = 2;

void add_known(std::optional<double>& sum, std::optional<double> more) {
  if (more) sum = sum.value_or(0) + *more;
}

}  // namespace

Stage reported_stage(std::string_view name, double ms) {
  const bool is_engine = activity_named(name) == Activity::kInference;
  return {.name = name.empty() ? "(unnamed stage)" : std::string(name),
          .kind = is_engine ? StageKind::kEngine : StageKind::kNamed,
          .mean_ms = ms};
}

std::optional<double> reported_ms(std::string_view text) {
  constexpr double kLongestMs = 1e9;
  const std::optional<double> ms = parse_local_number(text);
  return ms && *ms >= 0 && *ms <= kLongestMs ? ms : std::nullopt;
}

void FrameSamples::add(std::vector<Stage> frame) {
  if (frame.empty()) return;
  totals_ms_.push_back(Frame{frame}.mean_ms());
  first_.size() < kFirstFrames ? first_.push_back(std::move(frame)) : add_to(later_sums_, frame);
}

// A stage that is new goes after the one that it followed.
void FrameSamples::add_to(std::vector<Stage>& sums, const std::vector<Stage>& frame) const {
  std::ptrdiff_t next = 0;
  for (const Stage& stage : frame) {
    auto sum = std::ranges::find(sums, stage.name, &Stage::name);
    if (sum == sums.end()) {
      if (sums.size() == limits::kStages)
        input_->fail("", formatted("it names more than {} stages", limits::kStages),
                     "Give the log of one pipeline");
      sum = sums.insert(sums.begin() + next, stage);
    } else {
      sum->mean_ms += stage.mean_ms;
      sum->idle_ms += stage.idle_ms;
      for (const auto member : {&Stage::cpu_ms, &Stage::gpu_ms, &Stage::wait_ms})
        add_known(*sum.*member, stage.*member);
    }
    next = sum - sums.begin() + 1;
  }
}

Frame FrameSamples::mean(std::string source) const {
  const auto half = static_cast<std::ptrdiff_t>(totals_ms_.size() / 2);
  const double usual_ms = spread_of({totals_ms_.begin() + half, totals_ms_.end()}).median.value_or(0);
  std::ptrdiff_t slow = 0;
  while (slow < std::min(half, std::ssize(first_)) && totals_ms_[slow] > kWarmUpOverMedian * usual_ms) ++slow;
  if (slow > 0) {
    input_->warn(formatted("left out {} at the start as warm-up; the first took {} ms",
                           counted(slow, "slow frame"), format_ms(totals_ms_.front())));
  }
  Frame frame{.source = std::move(source), .count = std::ssize(totals_ms_) - slow};
  for (auto first = first_.begin() + slow; first != first_.end(); ++first) add_to(frame.stages, *first);
  add_to(frame.stages, later_sums_);
  const auto count = static_cast<double>(frame.count.value_or(1));
  for (Stage& stage : frame.stages) {
    stage.mean_ms /= count;
    stage.idle_ms /= count;
    for (const auto member : {&Stage::cpu_ms, &Stage::gpu_ms, &Stage::wait_ms}) {
      if (std::optional<double>& ms = stage.*member) *ms /= count;
    }
  }
  std::ranges::stable_sort(frame.stages, {}, &Stage::lane);
  frame.stages.front().lane = 0;
  return frame;
}

void bound_engine_gain(Frame& frame) {
  for (const Stage& stage : frame.stages) {
    if (stage.kind == StageKind::kEngine) add_known(frame.engine_ms, stage.mean_ms);
  }
}

}  // namespace layerscope
