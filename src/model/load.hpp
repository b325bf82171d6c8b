// An engine at several loads or shapes. docs/load.md explains the fields.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json_writer.hpp"

namespace layerscope {

enum class DecoderPhase : std::uint8_t { kPrefill, kDecode };
template <>
inline constexpr std::array kNamesOf<DecoderPhase>{"prefill", "decode"};

struct ModuleTime {
  std::string name;
  double mean_ms = 0;
};

// What was not varied, or is unknown, is null.
struct LoadPoint {
  std::optional<std::int64_t> streams{}, batch{}, concurrency{};
  std::optional<double> rate{};                 // of requests a second
  std::map<std::string, std::string> shapes{};  // by input: "1x3x224x224"
  std::optional<DecoderPhase> phase{};
  std::optional<std::int64_t> context{};  // tokens

  std::optional<double> throughput{};  // inferences a second, as the source counts them
  double items_per_inference = 1;
  std::optional<double> p50_ms{}, p99_ms{};  // with the copies, or as a server's client sees them
  std::optional<double> gpu_ms{}, copy_in_ms{}, copy_out_ms{}, enqueue_ms{}, queue_ms{};
  // The shares of the time that a thread spends launching, and a server's model computing.
  std::optional<double> launch_share{}, model_share{};
  std::optional<double> memory_bytes{};
  bool memory_is_derived = false;  // from TensorRT's own counts, which leave out CUDA's
  bool lacks_memory = false;
  std::string note{};  // why it has no figures
  std::vector<ModuleTime> modules{};

  [[nodiscard]] std::optional<double> items_per_second() const {
    if (phase == DecoderPhase::kPrefill && !context)
      return std::nullopt;  // a recording has no prompt's length
    return throughput ? std::optional(*throughput * items_per_inference) : std::nullopt;
  }
  [[nodiscard]] std::string label() const;  // "4 streams, batch 8"
};

// Its figures by their names in the JSON.
inline constexpr auto kLoadCounts =
    std::to_array<std::pair<const char*, std::optional<std::int64_t> LoadPoint::*>>({
        {"streams", &LoadPoint::streams},
        {"batch", &LoadPoint::batch},
        {"concurrency", &LoadPoint::concurrency},
        {"context", &LoadPoint::context},
    });
inline constexpr auto kLoadFigures =
    std::to_array<std::pair<const char*, std::optional<double> LoadPoint::*>>({
        {"rate", &LoadPoint::rate},
        {"throughput", &LoadPoint::throughput},
        {"p50_ms", &LoadPoint::p50_ms},
        {"p99_ms", &LoadPoint::p99_ms},
        {"gpu_ms", &LoadPoint::gpu_ms},
        {"copy_in_ms", &LoadPoint::copy_in_ms},
        {"copy_out_ms", &LoadPoint::copy_out_ms},
        {"enqueue_ms", &LoadPoint::enqueue_ms},
        {"queue_ms", &LoadPoint::queue_ms},
        {"launch_share", &LoadPoint::launch_share},
        {"model_share", &LoadPoint::model_share},
        {"memory_bytes", &LoadPoint::memory_bytes},
    });

// The parts that take the most extra time at one point, against another.
struct Growth {
  struct Part {
    std::string name;
    double from_ms = 0, to_ms = 0;
  };
  int from = 0, to = 0;  // points
  bool by_module = false;
  std::vector<Part> parts{};  // the largest rise first
};

enum class Bottleneck : std::uint8_t { kGpu, kLaunches, kCopies, kMemory, kModel, kOutsideModel };
template <>
inline constexpr std::array kNamesOf<Bottleneck>{"gpu",    "launches", "copies",
                                                 "memory", "model",    "outside-model"};

// How to deploy the best point.
struct HostSettings {
  std::string host, file, text;
};

struct Load {
  std::vector<LoadPoint> points{};
  std::vector<Growth> growth{};
  std::optional<double> p99_limit_ms{};
  bool includes_profiler = false;

  // The analysis fills in the members below.
  std::optional<int> best{}, peak{};  // the most items a second within the limit, and with no limit
  std::optional<Bottleneck> bottleneck{};
  bool is_still_growing = false;
  std::vector<HostSettings> settings{};

  // Its points do different work, so none is the best.
  [[nodiscard]] bool is_over_shapes() const;
  [[nodiscard]] bool is_of_decoder() const { return !points.empty() && points.front().phase; }
  [[nodiscard]] bool is_within_limit(const LoadPoint& point) const {
    return point.throughput && (!p99_limit_ms || (point.p99_ms && *point.p99_ms <= *p99_limit_ms));
  }
};

// Writes the members of an object that the caller has opened.
void write_load_members(JsonWriter& json, const Load& load);
std::string saved_load(const Load& load);

}  // namespace layerscope
