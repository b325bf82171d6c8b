#include "record/pace.hpp"

namespace layerscope::recording {
namespace {

constexpr int kEnoughOfASequence = 200;
// So a short run is traced whole, and a rare sequence is not missed for ever beside a frequent one.
constexpr Time kSettlingTime = kSecond;
constexpr Time kShortestWindow = 100 * kMillisecond;
// A rest ends when the inferences do, as the program may have turned to other work on the GPU.
constexpr Time kLongestPause = 5 * kSecond;
constexpr std::int64_t kFewestInAWindow = 20, kRestOverWindow = 9;
constexpr unsigned kMostDoublings = 3;        // each rest is twice as long as the one before
constexpr std::size_t kMostSequences = 4096;  // a loop's length may make each one differ

}  // namespace

void Pace::note(std::uint64_t sequence, bool traced, Time time) {
  const std::lock_guard lock(mutex_);
  ++(traced ? in_window_ : in_rest_);
  last_inference_ = time;
  if (traced_.size() == kMostSequences) traced_.clear();
  int& count = traced_[sequence];
  if (count == kEnoughOfASequence) return;
  if (traced) ++count;
  unsettled_until_ = time + kSettlingTime;
}

Pace::State Pace::at(Time time) {
  const std::lock_guard lock(mutex_);
  if (time < unsettled_until_) rests_ = 0;
  const bool rest_is_over = in_rest_ >= rest_length_ || time - last_inference_ >= kLongestPause;
  if (time < unsettled_until_ || (rest_length_ != 0 && rest_is_over)) {
    begin_window(time);
  } else if (rest_length_ == 0 && in_window_ >= kFewestInAWindow && time - window_start_ >= kShortestWindow) {
    rest_length_ = (kRestOverWindow << std::min(rests_++, kMostDoublings)) * in_window_;
    in_rest_ = 0;
  }
  if (rest_length_ == 0) return State::kTraces;
  return in_rest_ < in_window_ ? State::kWatchesHost : State::kRests;
}

void Pace::begin_window(Time time) {
  window_start_ = time;
  rest_length_ = in_window_ = 0;
}

}  // namespace layerscope::recording
