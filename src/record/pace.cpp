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
constexpr unsigned kMostDoublings = 3;  // each rest is twice as long as the one before
// What a later window leaves behind is about a fifth of the launching time, which longer waits absorb.
constexpr Time kLaunchingOverWaiting = 3;
constexpr std::size_t kMostSequences = 4096;  // a loop's length may make each one differ

}  // namespace

void Pace::note(const Inference& inference, bool traced) {
  const std::lock_guard lock(mutex_);
  ++(traced ? in_window_ : in_rest_);
  launching_ += inference.launched - inference.start;
  last_inference_ = inference.launched;
  if (traced_.size() == kMostSequences) traced_.clear();
  int& count = traced_[inference.sequence];
  if (count == kEnoughOfASequence) return;
  if (traced) ++count;
  unsettled_until_ = inference.launched + kSettlingTime;
}

void Pace::note_wait(Time length) {
  const std::lock_guard lock(mutex_);
  waiting_ += length;
}

Pace::State Pace::at(Time time) {
  const std::lock_guard lock(mutex_);
  if (time < unsettled_until_) rests_ = 0;
  const bool is_resting = rest_length_ != 0;
  if (time < unsettled_until_ || (is_resting && time - last_inference_ >= kLongestPause)) {
    begin_window(time);
  } else if (is_resting && in_rest_ >= rest_length_) {
    is_launch_bound() ? begin_rest() : begin_window(time);
  } else if (!is_resting && in_window_ >= kFewestInAWindow && time - window_start_ >= kShortestWindow) {
    begin_rest();
  }
  if (rest_length_ == 0) return State::kTraces;
  return in_rest_ < in_window_ ? State::kWatchesHost : State::kRests;
}

bool Pace::is_launch_bound() const { return launching_ > kLaunchingOverWaiting * waiting_; }

void Pace::begin_rest() {
  rest_length_ = (kRestOverWindow << std::min(rests_++, kMostDoublings)) * in_window_;
  in_rest_ = launching_ = waiting_ = 0;
}

void Pace::begin_window(Time time) {
  window_start_ = time;
  rest_length_ = in_window_ = 0;
}

}  // namespace layerscope::recording
