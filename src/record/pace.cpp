#include "record/pace.hpp"

namespace layerscope::recording {
namespace {

constexpr int kEnoughOfASequence = 200;
// So a short run is traced whole, and a rare sequence is not missed for ever beside a frequent one.
constexpr Time kSettlingTime = kSecond;
constexpr Time kShortestWindow = 100 * kMillisecond, kLongestRest = 5 * kSecond;
constexpr std::int64_t kFewestInAWindow = 20, kRestOverWindow = 9;
constexpr std::size_t kMostSequences = 4096;  // a loop's length may make each one differ

}  // namespace

void Pace::note(std::uint64_t sequence, bool traced, Time time) {
  const std::lock_guard lock(mutex_);
  if (traced) ++in_window_;
  if (traced_.size() == kMostSequences) traced_.clear();
  int& count = traced_[sequence];
  if (count == kEnoughOfASequence) return;
  if (traced) ++count;
  unsettled_until_ = time + kSettlingTime;
}

Schedule::State Pace::at(Time time) {
  const std::lock_guard lock(mutex_);
  if (time < unsettled_until_ || (rest_end_ != 0 && time >= rest_end_)) {
    begin_window(time);
  } else if (rest_end_ == 0 && in_window_ >= kFewestInAWindow && time - window_start_ >= kShortestWindow) {
    rest_end_ = time + std::min(kLongestRest, kRestOverWindow * (time - window_start_));
  }
  return {rest_end_ == 0, rest_end_ == 0 ? kNever : rest_end_};
}

void Pace::begin_window(Time time) {
  window_start_ = time;
  rest_end_ = in_window_ = 0;
}

}  // namespace layerscope::recording
