#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/layer.hpp"
#include "model/trace.hpp"

// One turn of the user's loop, divided into stages. Times are means for one frame.
namespace layerscope {

enum class StageKind : std::uint8_t {
  kNamed,   // the user's function, range or component
  kEngine,  // it runs an engine, whether or not it has a name of the user's
  kCopies,
  kBefore,  // code with no name that leads up to an engine
  kAfter,
  kOther,  // what nothing else covers
};
template <>
inline constexpr std::array kNamesOf<StageKind>{"named", "engine", "copies", "before", "after", "other"};

// A function or range that holds much of a stage. Each follows the one that it lies in.
struct StagePart {
  std::string name, place;
  int depth = 1;
  double mean_ms = 0;
};

struct Stage {
  std::string name;
  StageKind kind = StageKind::kNamed;
  double mean_ms = 0;
  std::optional<double> cpu_ms{}, wait_ms{};  // where both are known, they add up to `mean_ms`
  std::optional<double> gpu_ms{};             // of the work that it launched, whenever that ran
  Basis basis = Basis::kMeasured;
  std::string place{};  // "file:line"
  std::vector<int> engines{};
  std::vector<StagePart> parts{};
  // The stages of lane 0 follow one another. Those of another lane run beside them, in other threads.
  int lane = 0;
  int threads = 1;  // that share its work
  // These are 0 where the input does not tell.
  double idle_ms = 0;         // the part of the wait that is not for the GPU: a sleep, a lock or a queue
  double engine_wait_ms = 0;  // the part in which an engine was running
  double launches = 0;        // of kernels that are not an engine's

  // Its time on the CPU or, where that is unknown, the most that it can be.
  [[nodiscard]] double awake_ms() const;
  // What it costs the frame by its own work. A wait for an engine is that engine's cost.
  [[nodiscard]] double own_ms() const;
};

// A stretch of a trace that one thread spent in one stage.
struct StageSpan {
  Nanoseconds start = 0, end = 0;
  std::uint32_t process = 0, thread = 0;
  std::int32_t stage = 0;
};

// The stage of a program's only engine, if it has no name of the user's.
inline constexpr const char* kOnlyEngineStage = "the engine";
inline std::string name_of_engine_stage(int engine, bool has_several_engines) {
  return has_several_engines ? "engine " + std::to_string(engine) : kOnlyEngineStage;
}

// A stage that works for this share of the time sets a pipeline's rate.
inline constexpr double kBusyShare = 0.8;

struct Frame {
  std::vector<Stage> stages;  // lane by lane, in order
  std::string unit = "frame";
  std::string source{};  // what the stages' names and times are from
  std::optional<std::int64_t> count{};
  // From one frame's end to the next's. Null if the input has only the stages, and so not the whole loop.
  std::optional<double> period_ms{};
  std::optional<double> engine_ms{};  // the most that engines which took no time would take off that
  std::optional<double> kernel_ms{};
  bool is_pipeline = false;   // its stages work on different frames at once
  bool shows_idling = false;  // without that, a stage's time on the CPU may be a sleep
  bool includes_profiler = false;
  std::vector<StageSpan> spans{};  // by thread and then by start

  [[nodiscard]] std::string units() const { return unit + (unit == "batch" ? "es" : "s"); }
  [[nodiscard]] double mean_ms() const;  // the sum over lane 0
  [[nodiscard]] double turn_ms() const { return period_ms.value_or(mean_ms()); }
  [[nodiscard]] bool has_lanes() const { return stages.back().lane > 0; }
  // How long the busiest lane but this one works in each frame.
  [[nodiscard]] double busiest_lane_ms(int except) const;
  [[nodiscard]] const Stage& slowest() const;
  // Frames a second, now and with engines that took no time. Null where there is no bound.
  [[nodiscard]] std::optional<double> rate() const;
  [[nodiscard]] std::optional<double> rate_without_engines() const;
};

}  // namespace layerscope
