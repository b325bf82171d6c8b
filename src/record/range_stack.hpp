#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/thread_log.hpp"

namespace layerscope::recording {

// A thread's open NVTX ranges. They are followed even while recording is off, and written only once something
// inside them is recorded: a graph captured between two sampling windows still gets its layer names.
class RangeStack {
 public:
  // `domain` must last as long as the process, and is compared by address.
  void push(const std::string* domain, std::string_view name, Time time);
  void pop(const std::string* domain, ThreadLog& log);

  // These two serve a layer's range while tracing rests. They read neither the name nor the clock and never
  // allocate, and give false, with nothing done, where that will not do.
  bool push_unread(const std::string* domain, const std::string* lasting_name) {
    if (depth_ == frames_.size()) return false;
    Frame& frame = frames_[depth_++];
    frame.domain = domain;
    frame.unread_name = lasting_name;
    return true;
  }
  bool pop_unwritten(const std::string* domain) {
    if (depth_ <= written_ || frames_[depth_ - 1].domain != domain) return false;
    --depth_;
    return true;
  }

  // Writes the open ranges that are not yet in the log.
  void write(ThreadLog::Writer& writer);
  void forget_written() { written_ = 0; }

 private:
  struct Frame {
    const std::string* domain = nullptr;
    const std::string* unread_name = nullptr;  // in place of the two below
    std::string name;
    Time start = 0;
  };
  void remove(std::size_t index);

  std::vector<Frame> frames_;  // those past `depth_` only keep their names' memory for reuse
  std::size_t depth_ = 0, written_ = 0;
};

}  // namespace layerscope::recording
