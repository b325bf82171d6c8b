#include "analyze/report/detail_stretches.hpp"

#include <algorithm>

namespace layerscope {
namespace {

constexpr std::size_t kSpreadStretches = 32;
constexpr std::size_t kPhaseOpeningEvents = 1'000;
constexpr std::size_t kMostPhasesOpened = 16;

class StretchChooser {
 public:
  StretchChooser(const std::vector<Nanoseconds>& starts, std::size_t budget)
      : starts_(starts), left_(budget) {}

  // Keeps the events from `start` on, up to `end` or until there are `most`.
  void keep(Nanoseconds start, Nanoseconds end, std::size_t most) {
    const std::size_t first = place_of(start);
    const std::size_t limit = first + std::min(most, left_);
    if (limit < starts_.size()) end = std::min(end, starts_[limit]);
    if (end <= start) return;
    left_ -= place_of(end) - first;
    stretches_.push_back({start, end});
  }

  [[nodiscard]] std::size_t left() const { return left_; }
  [[nodiscard]] std::vector<Stretch> merged() const { return merge_stretches(stretches_); }

 private:
  [[nodiscard]] std::size_t place_of(Nanoseconds time) const {
    return static_cast<std::size_t>(std::lower_bound(starts_.begin(), starts_.end(), time) - starts_.begin());
  }

  const std::vector<Nanoseconds>& starts_;
  std::size_t left_;
  std::vector<Stretch> stretches_;
};

// So that a stretch opens with a whole inference.
Nanoseconds start_of_next_inference(const TraceSummary& trace, Nanoseconds time) {
  const auto next = std::ranges::partition_point(
      trace.inferences, [&](const Inference& inference) { return inference.start < time; });
  return next == trace.inferences.end() ? time : next->start;
}

}  // namespace

std::vector<Stretch> merge_stretches(std::vector<Stretch> stretches) {
  std::ranges::sort(stretches, {}, &Stretch::start);
  std::vector<Stretch> apart;
  for (const Stretch& stretch : stretches) {
    if (apart.empty() || stretch.start > apart.back().end) apart.push_back(stretch);
    apart.back().end = std::max(apart.back().end, stretch.end);
  }
  return apart;
}

std::vector<Stretch> choose_detail_stretches(const TraceSummary& trace,
                                             const std::vector<std::int32_t>& selectable,
                                             const std::vector<Nanoseconds>& starts, std::size_t budget) {
  const Nanoseconds past_last = starts.back() + 1;
  if (starts.size() <= budget) return {{0, past_last}};

  StretchChooser chooser(starts, budget);
  for (const std::int32_t id : selectable) {
    if (id < 0 || id >= std::ssize(trace.inferences)) continue;
    chooser.keep(trace.inferences[id].start, trace.inferences[id].end, chooser.left() / 4);
  }
  for (std::size_t phase = 0; phase < std::min(trace.phases.size(), kMostPhasesOpened); ++phase) {
    chooser.keep(trace.phases[phase].start, trace.phases[phase].end, kPhaseOpeningEvents);
  }
  const std::size_t each = chooser.left() / kSpreadStretches;
  for (std::size_t stretch = 0; stretch < kSpreadStretches; ++stretch) {
    const Nanoseconds time = starts[stretch * starts.size() / kSpreadStretches];
    chooser.keep(start_of_next_inference(trace, time), past_last, each);
  }
  return chooser.merged();
}

}  // namespace layerscope
