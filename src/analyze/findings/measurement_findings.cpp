#include "analyze/findings/families.hpp"

#include <algorithm>

#include "analyze/layers/layer_kinds.hpp"
#include "base/format.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

void find_extra_iterations(const Assessment& profile, std::vector<Finding>& findings) {
  constexpr std::int64_t kDefaultIterations = 10;
  const auto asked = profile.run.requested_iterations;
  if (!asked || !profile.iterations || *profile.iterations - 1 <= *asked) return;  // graph capture adds one
  // trtexec prints its default as if it had been asked for.
  if (*asked == kDefaultIterations && profile.run.command.find("--iterations") == std::string::npos) return;
  findings.push_back({
      .id = "iterations-exceed-request",
      .severity = Severity::kInfo,
      .message = formatted(
          "The table covers {} iterations, though --iterations was {}. That flag is only a minimum: "
          "trtexec also keeps going for --duration (3 s) after --warmUp (200 ms), and the table counts the "
          "warm-up too.",
          format_count(*profile.iterations), format_count(*asked)),
      .fix = "Nothing is wrong: the times shown are per inference. For an exact count, add --duration=0 "
             "--warmUp=0.",
      .purpose = Purpose::kBackground,
  });
}

void find_profiler_overhead(const Assessment& profile, std::vector<Finding>& findings) {
  constexpr double kThreshold = 1.1;
  const auto gpu_ms = profile.latency.gpu.central();
  if (!gpu_ms || *gpu_ms <= 0 || profile.trace) return;
  Finding finding{.id = "profiler-overhead", .severity = Severity::kInfo, .purpose = Purpose::kDoubt};
  if (profile.latency.includes_profiler) {
    finding.message =
        "The latency was measured while every layer was being timed, so it is higher than in normal use.";
    finding.fix = tensorrt::Setup(profile.run)
                      .advise(
                          "[[Add <separate-profile-run>, so that the latency comes from a run with no "
                          "profiler.||Measure the latency again with no profiler: in trtexec, without "
                          "--dumpProfile.]]");
  } else if (profile.total_ms && *profile.total_ms >= kThreshold * *gpu_ms) {
    finding.message = formatted(
        "The layers add up to {} ms, {:.0f}% more than the {} ms that an inference takes on the GPU. "
        "Timing each layer costs time, and short layers suffer most.",
        format_ms(*profile.total_ms), ((*profile.total_ms / *gpu_ms) - 1) * 100, format_ms(*gpu_ms));
    finding.fix =
        "Quote the GPU latency, and use the table for shares. `layerscope run` and `layerscope record` time "
        "layers without this cost.";
    if (profile.run.auxiliary_streams.value_or(0) > 0)
      finding.evidence = {"The engine uses auxiliary streams, so some layers also overlap."};
  } else {
    return;
  }
  findings.push_back(std::move(finding));
}

// More than any host needs to launch the engine: a Jetson Nano takes about 0.05 ms a kernel.
double most_launch_ms(const Assessment& profile) {
  constexpr double kPerCallMs = 1, kPerRowMs = 0.2, kAnyEngineMs = 100;
  if (profile.layers.empty() || profile.partial) return kAnyEngineMs;
  double rows = 0;
  for (const Layer& layer : profile.layers) {
    if (kind_of(layer) == Kind::kRegion && layer.steps.empty()) return kAnyEngineMs;
    rows += static_cast<double>(std::max({std::size_t{1}, layer.steps.size(), layer.kernels.size()}));
  }
  return kPerCallMs + (kPerRowMs * rows);
}

Finding enqueue_waits(double enqueue_ms) {
  return {
      .id = "enqueue-waits",
      .severity = Severity::kInfo,
      .message = formatted("Enqueue holds the CPU for {} ms, far more than its launches need, so it waits "
                           "for the GPU. Some plugins do that, as do loops and a full queue of launches.",
                           format_ms(enqueue_ms)),
      .fix = "If the CPU has other work, give that a thread of its own. The GPU's time is not affected.",
      .purpose = Purpose::kBackground};
}

// The gaps between kernels, where their own times are known, or else the time by which launches fall behind.
std::optional<double> lost_to_launches(const Assessment& profile, double enqueue_ms, double gpu_ms) {
  const bool has_kernel_times = profile.run.method == TimingMethod::kCupti && !profile.partial;
  const double ms =
      std::max(enqueue_ms, gpu_ms) - (has_kernel_times ? profile.total_ms.value_or(gpu_ms) : gpu_ms);
  return ms > 0 ? std::optional(ms) : std::nullopt;
}

void find_enqueue_bound(const Assessment& profile, std::vector<Finding>& findings) {
  constexpr double kThreshold = 0.8;  // trtexec's own
  const auto enqueue_ms = profile.latency.enqueue.typical();
  const auto gpu_ms = profile.latency.gpu.typical();
  // A profiler makes enqueue wait for the GPU, and so does the DLA.
  if (!enqueue_ms || !gpu_ms || *enqueue_ms <= kThreshold * *gpu_ms || profile.latency.includes_profiler)
    return;
  if (profile.run.capturable && *enqueue_ms > most_launch_ms(profile))
    return findings.push_back(enqueue_waits(*enqueue_ms));
  findings.push_back({
      .id = "enqueue-bound",
      .message = formatted("Launching an inference takes the CPU {} ms, against {} ms on the GPU. The GPU "
                           "may be waiting for its work.",
                           format_ms(*enqueue_ms), format_ms(*gpu_ms)),
      .evidence = {"Layers that wait for the GPU inside enqueue (data-dependent shapes, loops, some plugins) "
                   "give the same sign."},
      .fix = way_to_launch_less(profile),
      .at_stake_ms = lost_to_launches(profile, *enqueue_ms, *gpu_ms),
  });
}

void find_transfer_bound(const Assessment& profile, std::vector<Finding>& findings) {
  const double in_ms = profile.latency.h2d.typical().value_or(0);
  const double out_ms = profile.latency.d2h.typical().value_or(0);
  const double slower_ms = std::max(in_ms, out_ms);
  const auto gpu_ms = profile.latency.gpu.typical();
  if (!gpu_ms || slower_ms <= 0 || slower_ms < *gpu_ms) return;
  findings.push_back({
      .id = "transfer-bound",
      .message = formatted("Copying the {} takes {} ms, and computing only {} ms. Faster layers will not "
                           "raise the throughput.",
                           in_ms >= out_ms ? "inputs to the GPU" : "outputs from the GPU",
                           format_ms(slower_ms), format_ms(*gpu_ms)),
      .fix = profile.latency.server_ms
                 ? "Send narrower types, such as 8-bit images, or pass tensors in CUDA shared memory. Keep "
                   "pre- and post-processing on the GPU."
                 : "Use pinned memory and narrower types, and overlap copies with compute. Keep pre- and "
                   "post-processing on the GPU.",
      .at_stake_ms = slower_ms,
  });
}

void find_queue_bound(const Assessment& profile, std::vector<Finding>& findings) {
  const Latency& latency = profile.latency;
  if (!latency.queue_ms || !latency.server_ms || 2 * *latency.queue_ms <= *latency.server_ms) return;
  const auto load = profile.run.options.find("Load");
  std::string message =
      formatted("A request waits {} ms of its {} ms in the server for the model to be free.",
                format_ms(*latency.queue_ms), format_ms(*latency.server_ms));
  if (latency.model_share)
    message +=
        formatted(" The model computes {} of the time.", format_percent(std::min(1.0, *latency.model_share)));
  findings.push_back({
      .id = "queue-bound",
      .message = message,
      .evidence =
          load == profile.run.options.end() ? std::vector<std::string>{} : std::vector{"At " + load->second},
      .fix = "Send fewer requests at once, or serve more: in config.pbtxt, add dynamic_batching or raise "
             "instance_group's count.",
      .at_stake_ms = latency.queue_ms,
  });
}

void find_unstable_timing(const Assessment& profile, std::vector<Finding>& findings) {
  const Latency& latency = profile.latency;
  if (latency.gpu_variation.value_or(0) <= kUnstableVariation) return;
  Finding finding{
      .id = "unstable-timing",
      .message =
          formatted("GPU time varies by {} between inferences, so distrust any difference smaller than that.",
                    format_percent(*latency.gpu_variation)),
      .fix = tensorrt::Setup(profile.run)
                 .advise(tensorrt::is_jetson(profile.run.gpu.compute_capability)
                             ? "Lock the clocks (jetson_clocks), warm up longer, [[add <spin-wait>, ]]and "
                               "clear the GPU of other work."
                             : "Lock the clocks (nvidia-smi -lgc), warm up longer, [[add <spin-wait>, ]]and "
                               "clear the GPU of other work. On Windows use TCC mode."),
      .purpose = Purpose::kDoubt,
  };
  if (latency.gpu.min && latency.gpu.max) {
    finding.evidence = {formatted("Inferences took from {} to {} ms.", format_ms(*latency.gpu.min),
                                  format_ms(*latency.gpu.max))};
  }
  findings.push_back(std::move(finding));
}

}  // namespace

std::string way_to_launch_less(const Assessment& profile) {
  if (!profile.run.capturable) {
    return "Give its outputs fixed sizes, such as the best k for NonZero, or use a larger batch. It waits "
           "for the GPU inside enqueue, so it cannot be a CUDA graph.";
  }
  if (profile.load && profile.load->is_of_decoder()) {
    return "Generate several sequences in one batch, or give the cache a fixed size so that a step can be a "
           "CUDA graph.";
  }
  const tensorrt::Setup setup(profile.run);
  return setup.uses_cuda_graph()
             ? "Check that the CUDA graph that was asked for was captured, then use a larger batch."
             : setup.advise("[[Launch it as a CUDA graph: <cuda-graph>. Or use||Use]] a larger batch.");
}

bool has_untraced_latency(const Assessment& profile) {
  return profile.latency.gpu.typical() && !profile.latency.includes_profiler &&
         profile.run.host != Host::kTrtexec;
}

void find_measurement_problems(const Assessment& profile, std::vector<Finding>& findings) {
  // A timeline shows these directly, unless the latency was measured apart from it.
  if (profile.trace && !has_untraced_latency(profile)) return;
  for (const auto find : {find_queue_bound, find_enqueue_bound, find_transfer_bound, find_unstable_timing,
                          find_profiler_overhead, find_extra_iterations}) {
    find(profile, findings);
  }
}

}  // namespace layerscope
