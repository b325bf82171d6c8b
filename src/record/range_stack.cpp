#include "record/range_stack.hpp"

#include <algorithm>

#include "record/schedule.hpp"

namespace layerscope::recording {
namespace {

// Only a program that pushes without popping gets this deep.
constexpr std::size_t kDeepestStack = 256;

std::string_view domain_name(const std::string* domain) {
  return domain == nullptr ? std::string_view{} : *domain;
}

}  // namespace

void RangeStack::push(const std::string* domain, std::string_view name, Time time) {
  if (depth_ == kDeepestStack) remove(0);
  if (depth_ == frames_.size()) frames_.emplace_back();
  Frame& frame = frames_[depth_];
  frame.name = name.substr(0, kLongestText);
  frame.domain = domain;
  frame.unread_name = nullptr;
  frame.start = time;
  ++depth_;
}

void RangeStack::pop(const std::string* domain, ThreadLog& log) {
  for (std::size_t index = depth_; index-- > 0;) {
    if (frames_[index].domain != domain) continue;
    if (index < written_) {
      ThreadLog::Writer writer(log);  // room or not: a lost Pop would misplace all that follows
      writer.add(Pop{now(), writer.text(domain_name(domain)), 0});
    }
    remove(index);
    return;
  }
}

void RangeStack::write(ThreadLog::Writer& writer) {
  for (; written_ < depth_; ++written_) {
    const Frame& frame = frames_[written_];
    const bool is_unread = frame.unread_name != nullptr;
    writer.add(Push{is_unread ? now() : frame.start, writer.text(domain_name(frame.domain)),
                    writer.text(is_unread ? *frame.unread_name : frame.name)});
  }
}

void RangeStack::remove(std::size_t index) {
  const auto frame = frames_.begin() + static_cast<std::ptrdiff_t>(index);
  std::rotate(frame, frame + 1, frames_.begin() + static_cast<std::ptrdiff_t>(depth_));
  --depth_;
  if (index < written_) --written_;
}

}  // namespace layerscope::recording
