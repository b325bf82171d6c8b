#include <algorithm>

#include "analyze/findings/families.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

// Shares of an inference's wall time. They are this project's choices (docs/findings.md).
constexpr double kLaunchShare = 0.25;
constexpr double kUnexplainedIdleShare = 0.5;
constexpr double kOneGapShare = 0.1;
constexpr double kBetweenShare = 0.25;
constexpr double kCopyShare = 0.02;
constexpr double kShortestGapMs = 0.1;
// What tracing adds to a launch under `record` and Nsight Systems: at most 10 microseconds, and from a
// quarter to a half of the traced enqueue (docs/benchmarks.md).
constexpr double kTracingMsPerLaunch = 0.01, kLeastTracingShare = 0.25, kMostTracingShare = 0.5;

// Derives an engine's findings from the breakdown of its wall time.
class LedgerReview {
 public:
  LedgerReview(const Assessment& profile, const EngineTiming& timing, std::vector<Finding>& findings)
      : profile_(profile),
        timing_(timing),
        ledger_(*timing.ledger),
        findings_(findings),
        inside_ms_(timing.latency.mean.value_or(0)),
        has_calls_(timing.enqueue.mean.has_value()) {}

  void review() {
    review_copies();
    // One inference alone also pays for loading its kernels, which looks the same.
    if (timing_.inferences < 2) return;
    const double in_gaps = review_gaps();
    review_launches(in_gaps);
  }

 private:
  void add(Finding finding) {
    if (profile_.trace->timings.size() > 1)
      finding.message = formatted("Engine {}: {}", timing_.engine, finding.message);
    findings_.push_back(std::move(finding));
  }

  [[nodiscard]] std::string of_wall(double ms) const {
    if (profile_.frame) return formatted("{} ms of each inference", format_ms(ms));
    return formatted("{} ms ({} of the wall time)", format_ms(ms), format_percent(ms / ledger_.wall_ms));
  }

  static std::string describe(const CopyCost& cost) {
    return formatted("{:.3g} an inference, {} in all, taking {} ms", cost.calls, format_bytes(cost.bytes),
                     format_ms(cost.mean_ms));
  }

  void review_copies() {
    const auto matters = [&](const CopyCost& cost) {
      return cost.calls > 0 && cost.mean_ms >= kCopyShare * inside_ms_;
    };
    // Only the part that no kernel hides can be gained, and the first finding to claim it keeps it.
    double exposed = ledger_.copies_ms;
    const auto claim = [&](double ms) {
      const double claimed = std::min(ms, exposed);
      exposed -= claimed;
      return claimed > 0 ? std::optional(claimed) : std::nullopt;
    };
    if (matters(timing_.pageable)) {
      add({.id = "pageable-copy",
           .message =
               "Copies between host and GPU use pageable memory, which is slower and holds up the host.",
           .evidence = {"Pageable copies: " + describe(timing_.pageable)},
           .fix = "Allocate the input and output buffers once, as pinned memory, and reuse them. That is "
                  "cudaHostAlloc, pagelocked_empty in PyCUDA, or pin_memory in PyTorch.",
           .at_stake_ms = claim(timing_.pageable.mean_ms)});
    }
    if (matters(timing_.synchronous)) {
      add({.id = "synchronous-copy",
           .message = "Copies between host and GPU block the host, so they overlap with nothing.",
           .evidence = {"Blocking copies: " + describe(timing_.synchronous)},
           .fix = "Use cudaMemcpyAsync with pinned memory. Copy the next input in a second stream while "
                  "this one runs.",
           .at_stake_ms = claim(timing_.synchronous.mean_ms)});
    }
    const double longer = std::max(timing_.to_device.mean_ms, timing_.to_host.mean_ms);
    if (longer > 0 && longer >= ledger_.kernels_ms) {
      add({.id = "transfer-bound",
           .message = formatted("Copying takes longer than computing: {} ms against {} ms of kernels.",
                                format_ms(longer), format_ms(ledger_.kernels_ms)),
           .evidence = {"To the GPU: " + describe(timing_.to_device),
                        "To the host: " + describe(timing_.to_host)},
           .fix = "Copy narrower types, such as 8-bit images, and overlap copies with compute. Keep pre- and "
                  "post-processing on the GPU.",
           .at_stake_ms = claim(longer)});
    }
  }

  // Returns the idle time inside the inference that it priced.
  double review_gaps() {
    Finding finding{.id = "idle-gaps"};
    double inside = 0;
    for (const IdleGap& gap : timing_.gaps) {
      // Tracing makes a launch many times slower. Before the first layer that is all there is to wait for,
      // unless another call is seen.
      const bool launching =
          contains(gap.call, "Launch") || (gap.call.empty() && gap.layer == timing_.first_layer);
      const bool is_in_a_stage = profile_.frame && gap.layer == timing_.first_layer;
      if (gap.median_ms < std::max(kShortestGapMs, kOneGapShare * inside_ms_) || launching || is_in_a_stage)
        continue;
      inside += gap.median_ms;
      finding.layers.push_back(gap.layer);
      finding.evidence.push_back(
          formatted("{} ms before {}{}", format_ms(gap.median_ms),
                    quoted_name(label_of(profile_.layers[static_cast<std::size_t>(gap.layer)])),
                    gap.call.empty() ? "" : ", while the host is in " + gap.call));
    }
    inside = std::min(inside, ledger_.launch_ms + ledger_.gaps_ms + ledger_.sync_ms);
    // Where the trace shows no work between inferences, the program may be waiting for a request or a frame.
    // Where it has stages, they tell more.
    const bool between = ledger_.host_ms >= std::max(kShortestGapMs, kBetweenShare * ledger_.wall_ms) &&
                         !timing_.work_between.empty() && !profile_.frame;
    if (inside <= 0 && !between) return 0;
    if (between)
      finding.evidence.push_back(formatted("{} ms between inferences, mostly in {}",
                                           format_ms(ledger_.host_ms), quoted_name(timing_.work_between)));
    finding.at_stake_ms = inside + (between ? ledger_.host_ms : 0);
    finding.severity = inside > 0 ? Severity::kWarning : Severity::kInfo;
    finding.message =
        formatted("The GPU stands idle {} for {}.", inside > 0 ? "at fixed places" : "between inferences",
                  of_wall(*finding.at_stake_ms));
    if (inside > 0)
      finding.fix =
          "Move the synchronisation, allocation or host work at those places out of the inference. ";
    if (between) finding.fix += "Do that work while the GPU runs the inference before, or once and for all. ";
    finding.fix.pop_back();
    add(std::move(finding));
    return inside;
  }

  void review_launches(double already_priced) {
    if (timing_.graph) return;
    const double idle =
        std::min(has_calls_ ? ledger_.launch_ms : ledger_.gaps_ms, timing_.idle_between_kernels_ms);
    const double enqueue_ms = timing_.enqueue.mean.value_or(0);
    double most_tracing = kTracingMsPerLaunch * timing_.launches, tracing = most_tracing;
    if (timing_.untraced && timing_.untraced->enqueue.mean) {
      most_tracing = tracing = std::max(0.0, enqueue_ms - *timing_.untraced->enqueue.mean);
    } else if (has_calls_) {
      most_tracing = std::min(most_tracing, kMostTracingShare * enqueue_ms);
      tracing = std::min(most_tracing, kLeastTracingShare * enqueue_ms);
    }
    // In a frame, the work around the engine is other stages' time.
    const double inference_ms = profile_.frame ? timing_.gpu.mean.value_or(0) - most_tracing : inside_ms_;
    if (idle - most_tracing - already_priced <=
        (has_calls_ ? kLaunchShare : kUnexplainedIdleShare) * std::max(0.0, inference_ms))
      return;
    const double waiting = idle - tracing - already_priced;
    add({.id = "enqueue-bound",
         .message =
             has_calls_
                 ? formatted(
                       "The host launches kernels more slowly than the GPU runs them: the GPU waits for {}.",
                       of_wall(waiting))
                 : formatted("The GPU is idle between kernels for {}, most likely waiting for the host to "
                             "launch them.",
                             of_wall(waiting)),
         .evidence = {formatted("Kernels run for {} ms of an inference that takes {} ms",
                                format_ms(ledger_.kernels_ms),
                                format_ms(profile_.frame ? timing_.gpu.mean.value_or(0) : inside_ms_)),
                      formatted("That leaves out {} ms, which tracing may have added to {:.0f} launches",
                                format_ms(tracing), timing_.launches)},
         .fix = profile_.trace->tensorrt.verdict == TensorRtUse::Verdict::kNo
                    ? "Launch it as a CUDA graph, or use a larger batch."
                    : way_to_launch_less(profile_),
         .at_stake_ms = waiting});
  }

  const Assessment& profile_;
  const EngineTiming& timing_;
  const Ledger& ledger_;
  std::vector<Finding>& findings_;
  double inside_ms_;
  bool has_calls_;
};

void find_interrupting_builds(const Assessment& profile, std::vector<Finding>& findings) {
  const TraceSummary& trace = *profile.trace;
  Finding finding{.id = "build-in-timed-region",
                  .fix = tensorrt::Setup(profile.run)
                             .advise("Build ahead for every input shape[[ (<build-ahead>)]]. Cache the "
                                     "engines, and leave the first calls out of the timing.")};
  double total_ms = 0;
  for (const Phase& phase : trace.phases) {
    if (!phase.interrupts) continue;
    total_ms += to_ms(phase.end - phase.start);
    finding.evidence.push_back(formatted("From {} to {} ms: {}", format_ms(to_ms(phase.start)),
                                         format_ms(to_ms(phase.end)), phase.evidence));
  }
  if (finding.evidence.empty()) return;
  finding.message = formatted(
      "Building or autotuning took {} ms in the middle of the run. The layer times leave it out, but "
      "a timer around the loop includes it.",
      format_ms(total_ms));
  const auto steady = std::ranges::count_if(
      trace.inferences, [](const Inference& inference) { return inference.phase == PhaseKind::kSteady; });
  finding.at_stake_ms = total_ms / static_cast<double>(std::max<std::ptrdiff_t>(steady, 1));
  findings.push_back(std::move(finding));
}

void find_opaque_graphs(const TraceSummary& trace, std::vector<Finding>& findings) {
  if (trace.opaque_graph_launches == 0) return;
  Finding finding{
      .id = "graph-without-nodes",
      .message = "The CUDA graph was recorded without its nodes, so its time cannot be divided among layers.",
      .evidence = {formatted("Graph launches recorded as one event each: {}",
                             format_count(trace.opaque_graph_launches))},
      .fix = "Record again with --cuda-graph-trace=node.",
      .command = "nsys profile --trace=cuda,nvtx --cuda-graph-trace=node PROGRAM"};
  if (std::ranges::any_of(trace.inferences,
                          [](auto& i) { return !i.graph && i.phase == PhaseKind::kWarmup; })) {
    finding.fix += " Until then, --phase warmup shows the layers of the plain launches before the capture.";
  }
  findings.push_back(std::move(finding));
}

}  // namespace

void find_trace_problems(const Assessment& profile, std::vector<Finding>& findings) {
  if (!profile.trace || !profile.trace->events) return;
  const TraceSummary& trace = *profile.trace;
  find_opaque_graphs(trace, findings);
  find_interrupting_builds(profile, findings);
  // Then the trace is of a loop of our own, which waits for each inference and says nothing of the user's.
  if (has_untraced_latency(profile)) return;
  for (const EngineTiming& timing : trace.timings) {
    const bool on_gpu = timing.ledger && timing.ledger->kernels_ms > 0;
    if (on_gpu && trace.phase == PhaseKind::kSteady) LedgerReview(profile, timing, findings).review();
  }
}

}  // namespace layerscope
