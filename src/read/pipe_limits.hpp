#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace layerscope {

// A pipe is kept whole before it is read, so the limits are checked as it comes: an endless one must not fill
// the disk first.
class PipeLimits {
 public:
  explicit PipeLimits(std::string name) : name_(std::move(name)) {}
  void take(std::string_view block);

 private:
  enum class Content : std::uint8_t { kNotYetKnown, kLines, kDocument, kOther };
  void judge_head();

  std::string name_, head_;
  Content content_ = Content::kNotYetKnown;
  std::uint64_t size_ = 0, line_size_ = 0;
};

}  // namespace layerscope
