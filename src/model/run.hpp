#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/statistics.hpp"
#include "model/board.hpp"
#include "model/resources.hpp"

namespace layerscope {

struct GpuFacts {
  std::string name;
  std::string compute_capability;  // "8.6"
  std::optional<double> multiprocessors, clock_ghz, memory_clock_ghz, memory_bus_bits, memory_bytes;
  std::vector<std::string> throttling;  // reasons seen while measuring
};

// The program around TensorRT, in whose terms advice is given.
enum class Host : std::uint8_t {
  kUnknown,
  kTrtexec,
  kLayerscope,  // `layerscope run`
  kProgram,     // the user's own Python or C++
  kTfTrt,
  kOnnxRuntime,
  kTorchTensorRt,
  kDeepStream,
  kTriton,
  kPolygraphy,
};

template <>
inline constexpr std::array kNamesOf<Host>{"",       "trtexec",      "layerscope run", "a program",
                                           "TF-TRT", "ONNX Runtime", "Torch-TensorRT", "DeepStream",
                                           "Triton", "Polygraphy"};

enum class TimingMethod : std::uint8_t { kCupti, kIProfiler, kTrace, kNcu };
template <>
inline constexpr std::array kNamesOf<TimingMethod>{"cupti", "iprofiler", "trace", "ncu"};

struct RunFacts {
  Host host = Host::kUnknown;
  GpuFacts gpu;
  std::string tensorrt;                        // "8.5.2"
  std::string command;                         // trtexec's command line
  std::string model;                           // path of the model or engine
  std::string precision;                       // as asked of the builder, in trtexec's words: "FP32+FP16"
  std::optional<TimingMethod> method;          // how layers were timed
  std::map<std::string, std::string> options;  // trtexec's option blocks: "CUDA Graph" gives "Enabled"
  std::map<std::string, std::string> input_shapes;  // that it ran with, by name: "1x3x224x224"
  std::optional<std::int64_t> requested_iterations;
  std::optional<std::int64_t> dla_core;
  std::optional<std::int64_t> auxiliary_streams;
  bool capturable = true;       // false if the engine is known to be unfit for a CUDA graph
  bool is_superseded = false;   // its log goes on to a run with no times, as one that was killed
  bool strongly_typed = false;  // known to have been built so
  MemoryFacts memory;
  std::optional<Energy> energy;
  std::optional<BoardState> board;
};

// GPU time that varies more than this is unstable. It is trtexec's limit from 10.14; its earlier 1% is passed
// by an idle GPU with free clocks.
inline constexpr double kUnstableVariation = 0.025;

// The inferences that ran while the recorder's tracing rested.
struct Untraced {
  std::int64_t inferences = 0;
  Spread enqueue;
  Spread latency;  // from the enqueue to the end of the wait for it; empty if no wait is just for that
  std::optional<double> traced_latency_ms;  // the mean of the same for the traced ones
};

// One whole inference, as opposed to its layers.
struct Latency {
  Spread host, gpu, enqueue, h2d, d2h;
  std::optional<double> throughput_qps;
  std::optional<double> server_ms, queue_ms;  // of a request in an inference server, and its wait there
  std::optional<double> model_share;          // of the time, that the server's model spends computing
  std::optional<std::int64_t> inferences;     // that a summary covers
  std::optional<double> gpu_variation;        // standard deviation over mean
  bool includes_profiler = false;             // measured while layers were being timed, and so too high
  std::vector<double> gpu_samples_ms, host_samples_ms;  // per inference, in order, where the input has them
  std::size_t warm_up_samples = 0;                      // the first of those, which the spreads leave out
  std::optional<Untraced> untraced;
};

}  // namespace layerscope
