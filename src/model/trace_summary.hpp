#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/statistics.hpp"
#include "model/kernel_info.hpp"
#include "model/load.hpp"
#include "model/options.hpp"
#include "model/run.hpp"
#include "model/tensorrt_use.hpp"
#include "model/trace.hpp"

// What the analysis of a trace found. Nanoseconds count from the first event of the trace.
namespace layerscope {

inline constexpr std::int32_t kNoId = -1;

constexpr double to_ms(Nanoseconds time) { return static_cast<double>(time) / 1e6; }

// Phases are in order and cover the trace up to the last inference or build. A kind may recur.
struct Phase {
  PhaseKind kind = PhaseKind::kSetup;
  Nanoseconds start = 0, end = 0;
  std::string evidence;  // what its boundaries rest on
  std::int64_t kernels = 0, inferences = 0;
  Nanoseconds kernel_time = 0;
  bool interrupts = false;  // a build in the middle of a steady run
};

// One run of one engine.
struct Inference {
  Nanoseconds start = 0, end = 0;          // from the first launch to the end of the last work
  Nanoseconds gpu_start = 0, gpu_end = 0;  // equal when it ran on the host alone
  Nanoseconds enqueue_end = 0;             // when the host had launched it all; `start` if unknown
  Nanoseconds work = 0;                    // the sum over its kernels and copies, or its host operators
  std::uint32_t process = 0, thread = 0, device = 0;
  std::int32_t engine = 0;
  std::int32_t shape = kNoId;  // into TraceSummary::shapes, where its engine ran at several
  PhaseKind phase = PhaseKind::kSteady;
  std::optional<DecoderPhase> step{};  // in a generating program
  bool graph = false;                  // launched as a CUDA graph
  bool complete = true;                // false when cut by the edge of the recording
  bool reported = false;               // one of those that the layers' times cover
};

// One kernel name over the whole trace.
struct KernelTotal {
  std::string name;
  std::int64_t calls = 0;
  double sum_ms = 0;
  std::vector<int> layers;
  KernelInfo info{};
};

// Where the wall time of one inference goes, as means over the reported inferences. Every instant is
// counted once, under the first of these that applies, so the parts add up to `wall_ms`.
struct Ledger {
  double kernels_ms = 0;
  double copies_ms = 0;      // copies and memsets with no kernel beside them
  double operators_ms = 0;   // a framework's operators on the CPU; all of them, in a trace with no GPU work
  double other_work_ms = 0;  // the GPU ran something else of this process, such as another engine
  double launch_ms = 0;      // the GPU was idle and its next work had not been launched yet
  double gaps_ms = 0;  // idle inside the inference with the work already queued, or for an unknown reason
  double sync_ms = 0;  // idle while the host sat in a synchronising call
  double host_ms = 0;  // between inferences
  double wall_ms = 0;
};

enum class SlowCause : std::uint8_t {
  kUnknown,
  kLayer,      // its own time
  kGap,        // the GPU stood idle before a layer
  kIdle,       // the GPU stood idle a little longer in many places
  kKernels,    // many layers took a little longer
  kCopies,     // those of no layer
  kOtherWork,  // the GPU was running something else
};

struct SlowInference {
  std::int32_t inference = 0;  // into TraceSummary::inferences
  double latency_ms = 0;
  double excess_ms = 0;  // over the median
  // The cause is whatever accounts for the largest part of the excess.
  SlowCause cause = SlowCause::kUnknown;
  std::int32_t layer = kNoId;  // for kLayer and kGap
  double cause_ms = 0;
  Nanoseconds gap_start = 0, gap_end = 0;  // for kGap, the longest wait before that layer
};

// A kind of copy, per inference.
struct CopyCost {
  double calls = 0, bytes = 0, mean_ms = 0;
};

// A place where the GPU waits in inference after inference.
struct IdleGap {
  std::int32_t layer = kNoId;  // the one that follows
  double median_ms = 0;
  std::string call;  // the CUDA call that took most of it, if one did
};

// The timing of one engine's reported inferences.
struct EngineTiming {
  int engine = 0;
  std::string evidence;  // how its inferences were told apart
  std::int64_t inferences = 0;
  bool graph = false;
  Spread latency, gpu, enqueue;  // first launch to last work; first to last GPU work; the host's launching
  std::vector<double> latency_samples_ms;  // of its reported inferences, in order
  double launches = 0;                     // kernels in one inference
  double idle_between_kernels_ms = 0;      // the median, from its first kernel to its last
  std::int32_t first_layer = kNoId;
  std::string work_between;  // the call or range that fills most of the time between inferences, if one does
  std::optional<Untraced> untraced;
  std::optional<Ledger> ledger;  // absent where start times are too coarse
  std::vector<SlowInference> slowest;
  std::vector<IdleGap> gaps;  // the longest
  CopyCost to_device, to_host, pageable, synchronous;
  CopyCost unattributed;  // copies on the GPU and memsets that no layer launched
};

// A framework's node that ran on the CPU, in a trace that also has GPU work.
struct CpuOperator {
  std::string name, type;
  double mean_ms = 0;  // per inference
};

// One of the input shapes at which an engine ran. A trace holds no shapes, only what follows from them.
struct ShapeTiming {
  int engine = 0;
  std::int64_t inferences = 0;
  double blocks = 0, copied_bytes = 0;  // in one inference; 0 where the trace does not tell
  double total_ms = 0;                  // the layer sum
  Spread gpu{};
  bool shown = false;  // the layers' times are this one's
  std::optional<DecoderPhase> step{};
};

// Inferences that ran side by side on one GPU.
struct Overlap {
  struct Slowed {
    std::int32_t layer = 0;
    double alone_ms = 0, beside_ms = 0;  // its kernels' time with the GPU to themselves, and beside another's
  };
  int streams = 0;                   // the most at once
  std::optional<double> per_second;  // of all the engines' inferences
  bool is_rate_traced = true;
  double share = 0;                // of the kernels, that ran beside another inference's
  std::optional<double> slowdown;  // of those that ran both ways: 1.2 is a fifth longer
  std::vector<Slowed> layers;      // the largest rise first
};

struct TraceSummary {
  // Null when the input was only a summary. Its times are moved so that the first event is at 0, and
  // `ops` are in order of their start.
  std::shared_ptr<const Trace> events;
  // For each of `events->ops`, and for each of `events->ranges` that is a layer timed on the host: an id
  // into Profile::layers and one into `inferences`, or kNoId. The ranges' lists are empty if there is GPU
  // work.
  std::vector<std::int32_t> op_layers, op_inferences, range_layers, range_inferences;
  std::vector<std::int32_t> op_calls;  // for each of `events->ops`: its launch in `events->calls`, or kNoId

  PhaseKind phase = PhaseKind::kSteady;  // the one that the layers cover
  std::vector<Phase> phases;
  std::vector<Inference> inferences;  // in order of their start
  std::vector<KernelTotal> kernels;   // costliest first
  std::vector<EngineTiming> timings;
  std::vector<ShapeTiming> shapes;         // by engine, the smallest first
  std::vector<CpuOperator> cpu_operators;  // costliest first
  std::int64_t opaque_graph_launches = 0;  // CUDA graphs recorded without their nodes
  std::int64_t untraced_inferences = 0;    // that ran while the recorder rested
  std::optional<Overlap> overlap;
  TensorRtUse tensorrt;
};

}  // namespace layerscope
