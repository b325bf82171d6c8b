// Whether a deepstream-app config's sources, its muxer and its primary engine agree on a batch.
#include <algorithm>

#include "analyze/doctor/file_checks.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// NVIDIA's samples wait 33 or 40 ms, which is one frame's time.
constexpr std::int64_t kLongTimeoutUs = 100'000, kOneFrameUs = 33'000;

std::string cited(const ConfigSetting& setting, std::string_view key) {
  return formatted("{}, line {}: {}={}", setting.file, setting.line, key, setting.value);
}

class BatchingCheck {
 public:
  BatchingCheck(const DeepStreamConfig& config, std::vector<Finding>& findings)
      : config_(config),
        findings_(findings),
        batch_(find("batch-size")),
        size_(batch_ != nullptr ? batch_->integer.value_or(0) : 0),
        sources_(config.sources.value_or(0)),
        is_live_(config.has_live_source ||
                 (find("live-source") != nullptr && find("live-source")->integer > 0)) {}

  void run() {
    check_muxer_batch();
    for (const InferenceElement& element : config_.elements) {
      if (element.enabled && element.problem.empty() && element.group.starts_with("primary-gie"))
        check_engine_batch(element);
    }
    check_timeout();
  }

 private:
  [[nodiscard]] const ConfigSetting* find(std::string_view key) const {
    const auto found = config_.muxer.find(key);
    return found == config_.muxer.end() ? nullptr : &found->second;
  }

  void check_muxer_batch() {
    // A muxer fills a batch with several frames of a file at once, but cannot hurry a camera.
    if (size_ <= 0 || sources_ == 0 || size_ == sources_ || (size_ > sources_ && !is_live_)) return;
    findings_.push_back(
        {.id = "source-batch-mismatch",
         .message = formatted("[streammux] {} into batches of {}. {}",
                              sources_ == 1 ? "1 source goes" : formatted("{} sources go", sources_), size_,
                              size_ < sources_
                                  ? formatted("Every element then runs {} times for one frame from each.",
                                              (sources_ + size_ - 1) / size_)
                                  : "Each batch then waits for later frames, or for the time-out."),
         .evidence = {cited(*batch_, "batch-size")},
         .fix = formatted(
             "Set batch-size={} in [streammux] and in [primary-gie], with an engine built for that batch.",
             sources_)});
  }

  void check_engine_batch(const InferenceElement& element) {
    const std::int64_t frames = sources_ > 0 ? std::min(size_, sources_) : size_;
    if (element.batch >= frames) return;
    const ConfigSetting* const own = element.find("batch-size");
    Finding& finding = findings_.emplace_back(Finding{
        .id = "source-batch-mismatch",
        .message = formatted(
            "[{}] Batches of {} frames go to an engine that takes {}. It then runs {} times for each.",
            element.group, frames, element.batch, (frames + element.batch - 1) / element.batch),
        .evidence = {cited(*batch_, "batch-size")},
        .fix = formatted("Set batch-size={} in [{}], with an engine built for that batch. The model needs a "
                         "free batch dimension.",
                         frames, element.group)});
    if (own != nullptr) finding.evidence.push_back(cited(*own, "batch-size"));
  }

  void check_timeout() {
    const ConfigSetting* const timeout = find("batched-push-timeout");
    if (std::max(size_, sources_) <= 1 || (timeout != nullptr && !timeout->integer)) return;
    const std::int64_t wait_us = timeout != nullptr ? timeout->integer.value_or(0) : -1;
    // With files alone, no source is ever late, and waiting without end is the usual way.
    if (wait_us < 0 ? !is_live_ : wait_us <= kLongTimeoutUs) return;
    findings_.push_back(
        {.id = "muxer-timeout",
         .message = formatted(
             "[streammux] The muxer waits {} for a batch to fill. One late or lost source then holds up "
             "all the others for that long.",
             wait_us < 0 ? "without end" : formatted("up to {} ms", format_count(wait_us / 1000))),
         .evidence = {timeout != nullptr ? cited(*timeout, "batched-push-timeout")
                                         : config_.file + " sets no batched-push-timeout"},
         .fix = formatted("Set batched-push-timeout to one frame's time in microseconds, which is {} at 30 "
                          "frames a second.",
                          kOneFrameUs)});
  }

  const DeepStreamConfig& config_;
  std::vector<Finding>& findings_;
  const ConfigSetting* batch_;
  std::int64_t size_, sources_;  // 0 is unknown
  bool is_live_;
};

}  // namespace

void check_batching(const DeepStreamConfig& config, std::vector<Finding>& findings) {
  BatchingCheck(config, findings).run();
}

}  // namespace layerscope
