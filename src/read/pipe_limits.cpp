#include "read/pipe_limits.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/decoding.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kJudgedBytes = 1U << 20U;
constexpr std::string_view kCheckPipe = "Check what writes to it";

}  // namespace

void PipeLimits::judge_head() {
  if (head_.find_first_not_of('\0') == std::string::npos)
    throw Error(name_, "", "it holds only zero bytes", kCheckPipe);
  const std::string_view text = trim(head_);
  const bool is_trace = contains(text, "\"traceEvents\"") || contains(text, "\"ph\"");
  const bool is_json =
      text.starts_with("{\"") || text.starts_with("{\n") || text.starts_with("[{") || text.starts_with("[\n");
  content_ = !looks_like_text(head_) || is_trace         ? Content::kOther
             : is_json && !text.starts_with("{\"log\":") ? Content::kDocument
                                                         : Content::kLines;
  head_ = {};
}

void PipeLimits::take(std::string_view block) {
  size_ += block.size();
  const std::size_t line_end = block.find_last_of("\n\r");
  line_size_ = line_end == std::string_view::npos ? line_size_ + block.size() : block.size() - line_end;
  if (content_ == Content::kNotYetKnown && head_.append(block).size() >= kJudgedBytes) judge_head();
  const auto refuse_past = [&](std::uint64_t size, std::uint64_t limit, std::string_view what) {
    if (size > limit)
      throw Error(name_, "", formatted("{} than {} MiB, the limit", what, limit >> 20U), kCheckPipe);
  };
  if (content_ == Content::kLines) refuse_past(line_size_, limits::kLineBytes, "a line is longer");
  if (content_ == Content::kDocument) refuse_past(size_, limits::kDocumentBytes, "this JSON is larger");
  refuse_past(size_, limits::kInflatedBytes, "it is larger");
}

}  // namespace layerscope
