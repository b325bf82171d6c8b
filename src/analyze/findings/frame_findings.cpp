// What the stages show. These prices are of changes to the same frame, so they do not add up.
#include <algorithm>
#include <cmath>

#include "analyze/findings/families.hpp"
#include "analyze/findings/stage_advice.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// Shares of the frame. They are this project's choices (docs/findings.md).
constexpr double kStageShare = 0.05, kOverlapShare = 0.15, kIdleShare = 0.25;
constexpr std::size_t kPartsTold = 3;

class FrameReview {
 public:
  FrameReview(const Assessment& profile, const Frame& frame, std::vector<Finding>& findings)
      : profile_(profile), frame_(frame), slowest_(frame.slowest()), findings_(findings) {}

  void review() {
    name_slowest();
    for (const Stage& stage : frame_.stages) {
      if (&stage != &slowest_) review_stage(stage);
    }
    if (!frame_.is_pipeline) review_overlap(review_waits());
  }

 private:
  [[nodiscard]] static std::string named(const Stage& stage) {
    if (stage.kind == StageKind::kBefore || stage.kind == StageKind::kAfter) return "the time " + stage.name;
    return stage.name == kOnlyEngineStage ? stage.name : quoted_name(stage.name);
  }

  [[nodiscard]] std::string of_frame(double ms) const {
    return formatted("{} ms of a {} ms {}", format_ms(ms), format_ms(frame_.mean_ms()), frame_.unit);
  }

  // A trace without the threads' CPU clocks cannot tell work from sleep, and then only a name does.
  [[nodiscard]] bool may_be_idle(const Stage& stage) const {
    const Activity activity = activity_of(stage);
    return !frame_.spans.empty() && !stage.cpu_ms &&
           (activity == Activity::kUnknown || activity == Activity::kInput);
  }

  // Its whole time, unless much of that is a wait or its engine runs on after it.
  [[nodiscard]] static double work_of(const Stage& stage) {
    const double own_ms = stage.own_ms() * stage.threads;
    return std::abs(stage.mean_ms - own_ms) > kStageShare * stage.mean_ms ? own_ms : stage.mean_ms;
  }

  // Without it, the next lane would set the pace. A pipeline that was only reported is priced by its latency.
  [[nodiscard]] std::optional<double> price_of(const Stage& stage) const {
    double ms = stage.lane == 0 ? work_of(stage) : stage.own_ms();
    if (frame_.has_lanes() && !frame_.spans.empty())
      ms = std::min(stage.mean_ms / stage.threads, frame_.turn_ms() - frame_.busiest_lane_ms(stage.lane));
    return ms > 0 ? std::optional(ms) : std::nullopt;
  }

  [[nodiscard]] static std::vector<std::string> evidence_on(const Stage& stage) {
    std::vector<std::string> evidence;
    const auto at = [](const std::string& place) {
      return place.empty() ? "" : " (" + printable(place) + ")";
    };
    if (!stage.place.empty())
      evidence.push_back(formatted("It is {}{}", quoted_name(stage.name), at(stage.place)));
    for (std::size_t id = 0, told = 0; id < stage.parts.size() && told < kPartsTold; ++id) {
      const StagePart& part = stage.parts[id];
      if (part.depth > 1) continue;
      ++told;
      evidence.push_back(
          formatted("{} ms in {}{}", format_ms(part.mean_ms), quoted_name(part.name), at(part.place)));
    }
    if (stage.kind == StageKind::kBefore)
      evidence.emplace_back("It is all that the program does from the last result to the next input");
    return evidence;
  }

  [[nodiscard]] std::string about_rate() const {
    const std::optional<double> rate = frame_.rate(), best = frame_.rate_without_engines();
    if (!rate) return formatted(" One {} alone does not show the rate.", frame_.unit);
    std::string text =
        formatted(" {} {} {} a second", frame_.period_ms ? "The program does" : "These stages allow",
                  format_rate(*rate), frame_.units());
    if (!frame_.engine_ms) return text + ".";
    if (!best) return text + ", and nearly all of the time is the engines'.";
    if (*frame_.engine_ms <= 0) return text + ", and a faster engine would not raise that.";
    return text + formatted(", and no faster engine could raise that above {}.", format_rate(*best));
  }

  // Tells latency from throughput, and waiting from working.
  [[nodiscard]] std::string about_pace() const {
    if (!frame_.period_ms) return {};
    if (frame_.is_pipeline) {
      const double busy =
          std::min(1.0, std::max(slowest_.own_ms(), frame_.spans.empty() ? 0 : frame_.busiest_lane_ms(-1)) /
                            *frame_.period_ms);
      return formatted(
          " The stages overlap, and the busiest works {} of the time, so {}.", format_percent(busy),
          busy >= kBusyShare
              ? "it sets the rate"
              : "the input or a wait sets the rate, and a faster stage would only shorten the latency");
    }
    const Stage& idlest = *std::ranges::max_element(frame_.stages, {}, &Stage::idle_ms);
    if (idlest.idle_ms >= kIdleShare * frame_.mean_ms()) {
      return formatted(
          " It waits for {} ms in {}. If that is a wait for input, the program keeps up, and a faster "
          "stage would only shorten the latency.",
          format_ms(idlest.idle_ms), named(idlest));
    }
    return {};
  }

  void name_slowest() {
    const bool is_engine = slowest_.kind == StageKind::kEngine;
    const double ms = work_of(slowest_);
    const bool waits_too = ms < slowest_.mean_ms;
    Finding finding{.id = "slowest-stage",
                    .message = formatted("{} is the slowest stage{}: {}.", as_sentence(named(slowest_)),
                                         may_be_idle(slowest_) ? ", unless it waits for input"
                                         : waits_too           ? ", waits aside"
                                                               : "",
                                         slowest_.lane == 0 ? of_frame(ms)
                                                            : formatted("{} ms a {}, beside the loop",
                                                                        format_ms(ms), frame_.unit)),
                    .evidence = evidence_on(slowest_),
                    .fix = advise_on_stage(profile_, slowest_),
                    .at_stake_ms = is_engine ? std::nullopt : price_of(slowest_),
                    .leads = true};
    finding.message += about_rate() + about_pace();
    if (is_engine) finding.severity = Severity::kInfo;
    findings_.push_back(std::move(finding));
  }

  void review_stage(const Stage& stage) {
    const Activity activity = activity_of(stage);
    if (activity == Activity::kBatching && stage.idle_ms >= kIdleShare * frame_.mean_ms()) {
      findings_.push_back(
          {.id = "muxer-wait",
           .message = formatted("A frame waits in {} for its batch to fill or to move on: {}.", named(stage),
                                of_frame(stage.mean_ms)),
           .fix = advise_on_stage(profile_, stage),
           .at_stake_ms = stage.mean_ms});
    }
    const bool prepares = activity == Activity::kPreprocessing;
    const std::optional<double> price = price_of(stage);
    if ((!prepares && activity != Activity::kPostprocessing) || !works_on_cpu(profile_, stage) ||
        price.value_or(0) < kStageShare * frame_.mean_ms())
      return;
    findings_.push_back(
        {.id = prepares ? "cpu-preprocessing" : "cpu-postprocessing",
         .message = formatted("{} {} on the CPU: {}.", named(stage),
                              prepares ? "prepares the input" : "turns the output into results",
                              of_frame(work_of(stage))),
         .evidence = evidence_on(stage),
         .fix = advise_on_stage(profile_, stage),
         .at_stake_ms = price});
  }

  // Returns its price. Only as much of a wait can be hidden as the host has other work to do.
  double review_waits() {
    double waiting_ms = 0, working_ms = 0;
    for (const Stage& stage : frame_.stages) {
      waiting_ms += stage.engine_wait_ms;
      working_ms += stage.kind == StageKind::kEngine || may_be_idle(stage) ? 0 : stage.awake_ms();
    }
    const double price = std::min(waiting_ms, working_ms);
    if (price < kStageShare * frame_.mean_ms() || price <= 0) return 0;
    const Stage& waiter = *std::ranges::max_element(frame_.stages, {}, &Stage::engine_wait_ms);
    findings_.push_back(
        {.id = "wait-every-frame",
         .message = formatted("The host stands waiting for the engine, most of all in {}: {}.", named(waiter),
                              of_frame(waiting_ms)),
         .evidence = {formatted("It has {} ms of its own work in each frame", format_ms(working_ms))},
         .fix = "Enqueue the engine, prepare the next frame, and only then wait for the result. That needs "
                "execute_async_v3 or enqueueV3, asynchronous copies and two sets of buffers.",
         .at_stake_ms = price});
    return price;
  }

  void review_overlap(double already_priced) {
    double sum_ms = 0, gpu_ms = 0;
    const Stage* second = nullptr;
    for (const Stage& stage : frame_.stages) {
      sum_ms += stage.own_ms();
      gpu_ms += stage.gpu_ms.value_or(0);
      if (&stage != &slowest_ && stage.kind != StageKind::kOther &&
          (second == nullptr || stage.own_ms() > second->own_ms()))
        second = &stage;
    }
    const double price =
        std::min(sum_ms, frame_.mean_ms()) - std::max(slowest_.own_ms(), gpu_ms) - already_priced;
    const double least = kOverlapShare * frame_.mean_ms();
    if (second == nullptr || may_be_idle(slowest_) || may_be_idle(*second) || second->own_ms() < least ||
        price < least || price <= 0)
      return;
    findings_.push_back(
        {.id = "stages-could-overlap",
         .message = formatted("{} and {} take turns, and could overlap. That raises the rate, and leaves the "
                              "latency as it is.",
                              as_sentence(named(slowest_)), named(*second)),
         .fix = "Give each stage a thread, with short queues between them. In Python that helps where a "
                "stage is in "
                "OpenCV, NumPy or TensorRT; plain Python needs a process of its own.",
         .at_stake_ms = price});
  }

  const Assessment& profile_;
  const Frame& frame_;
  const Stage& slowest_;
  std::vector<Finding>& findings_;
};

}  // namespace

void find_frame_problems(const Assessment& profile, std::vector<Finding>& findings) {
  if (profile.frame && profile.frame->mean_ms() > 0) FrameReview(profile, *profile.frame, findings).review();
}

}  // namespace layerscope
