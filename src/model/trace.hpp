#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/string_pool.hpp"

// A trace as its file gave it: rows in any order, times in nanoseconds on the file's own clock.
// An id of 0 means that the file gave none.
namespace layerscope {

using Nanoseconds = std::int64_t;

enum class GpuOpKind : std::uint8_t {
  kKernel,
  kCopyToDevice,
  kCopyToHost,
  kCopyOnDevice,
  kMemset,
  kWholeGraph,  // a CUDA graph launch recorded without its nodes
};

struct GpuOp {
  Nanoseconds start = 0, end = 0;
  std::uint64_t graph_node = 0;
  std::uint64_t bytes = 0;
  std::uint32_t correlation = 0;  // unique within a process
  std::uint32_t process = 0, device = 0, stream = 0;
  std::uint32_t blocks = 0;  // in a kernel's grid
  StringId name = 0;         // demangled
  StringId owner = 0;        // the framework node that launched it, in formats that say so outright
  GpuOpKind kind = GpuOpKind::kKernel;
  bool pageable = false;  // a copy whose host memory is not pinned
};

constexpr std::uint32_t blocks_in_grid(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint32_t>::max();
  return static_cast<std::uint32_t>(std::min(kMost, std::min(kMost, std::uint64_t{x} * y) * z));
}

// A CUDA runtime or driver call.
struct ApiCall {
  Nanoseconds start = 0, end = 0;
  std::uint32_t correlation = 0;
  std::uint32_t process = 0, thread = 0;
  StringId name = 0;  // without a version suffix: "cudaLaunchKernel"
};

enum class RangeKind : std::uint8_t {
  kNested,    // NVTX push and pop, or a user's annotation
  kFree,      // NVTX start and end, which need not nest
  kOperator,  // a framework's operator, timed on the host
};

// How the domain of an operator begins if it computes on the CPU, as in ONNX Runtime's
// "CPUExecutionProvider".
inline constexpr std::string_view kCpuDomain = "CPU";

struct Range {
  Nanoseconds start = 0, end = 0;
  std::uint32_t process = 0, thread = 0;
  StringId name = 0;
  StringId domain = 0;   // the NVTX domain, or an operator's execution provider
  StringId op_type = 0;  // of an operator whose name is its node's
  RangeKind kind = RangeKind::kNested;
};

// A CUDA graph node coming to be: captured at `time` on `thread`, or cloned from `original`.
struct GraphNode {
  Nanoseconds time = 0;
  std::uint64_t id = 0, original = 0;
  std::uint32_t process = 0, thread = 0;
};

// A stretch during which a sampling recorder was on. Inferences at its edges may be incomplete.
struct Window {
  Nanoseconds start = 0, end = 0;
  std::uint32_t process = 0;
};

// An inference as its thread saw it. The recorder notes these even while its tracing rests.
struct WatchedInference {
  Nanoseconds start = 0, end = 0;      // of its enqueue
  std::optional<Nanoseconds> latency;  // from `start` to the end of the next wait
  std::uint64_t sequence = 0;          // the same for those of one process that run the same layers
  std::uint32_t process = 0, thread = 0;
  bool traced = false;
};

// A call of a function in a Python program.
struct FunctionCall {
  Nanoseconds start = 0, end = 0;
  std::uint64_t calls = 0;  // made inside it, each of which recording has slowed
  std::uint32_t process = 0, thread = 0;
  StringId name = 0, file = 0;
  std::uint32_t line = 0, caller_line = 0;
};

// A stretch of Python with no call in it, which recording may have slowed all the same.
struct PythonLoop {
  Nanoseconds start = 0, end = 0;
  std::uint32_t process = 0, thread = 0;
};

// How long a thread had run on a CPU by some time.
struct CpuMark {
  Nanoseconds time = 0, used = 0;
  std::uint32_t process = 0, thread = 0;
};

// What only `record` sees of the program around its GPU work.
struct HostEvents {
  std::vector<FunctionCall> functions;
  std::vector<PythonLoop> python_loops;
  std::vector<CpuMark> cpu_marks;
  std::vector<ApiCall> rest_calls;     // the copies and waits in `rest_windows`
  std::vector<Window> rest_windows;    // the parts of rests in which the host was still watched
  std::vector<Window> python_windows;  // in which functions were recorded
};

struct Trace {
  StringPool strings;
  std::vector<GpuOp> ops;
  std::vector<ApiCall> calls;
  std::vector<Range> ranges;
  std::vector<GraphNode> graph_nodes;
  std::vector<WatchedInference> watched;
  std::vector<Window> windows;  // empty when recording never paused
  HostEvents host;
  std::string framework;       // "tensorflow", "pytorch", "onnxruntime"; empty for a CUDA-level tool
  bool coarse_starts = false;  // start times are rounded, so gaps between kernels mean nothing
  bool warmed_up = false;      // recording began after the warm-up

  [[nodiscard]] bool is_cpu_operator(const Range& range) const {
    return range.kind == RangeKind::kOperator && strings[range.domain].starts_with(kCpuDomain);
  }
};

}  // namespace layerscope
