#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/run/job.hpp"
#include "model/tuning.hpp"
#include "read/json.hpp"

// What the driver's steps are asked, and what they answer. Each request's members are the arguments of the
// Python function that `kStep` names.
namespace layerscope {

// Where an engine's scales are from. Those of the samples are in Q/DQ nodes of ours.
enum class Scales : std::uint8_t { kNone, kModel, kCache, kCalibration, kPlaceholders, kSamples };
template <>
inline constexpr std::array kNamesOf<Scales>{"none",        "model",        "cache",
                                             "calibration", "placeholders", "samples"};

std::vector<std::int64_t> sizes_in(Json list);

// A build, as the driver made it. python/layerscope/driver/build.py explains the members.
struct BuildReport {
  std::string engine;
  bool is_rewritten = false;
  std::optional<BuildPrecision> precision;
  std::vector<std::string> types;
  Scales scales = Scales::kNone;
  BuildSettings settings;
  InputShapes low, best, high;  // of the inputs that have a free size
  std::string script;
  double seconds = 0;
};

struct BuildRequest {
  using Answer = BuildReport;
  static constexpr std::string_view kStep = "build";
  std::vector<Rewrite> rewrites{};
  std::vector<std::string> keep_fp32{};
  std::optional<Quantization> quantization{};
  std::string channels{};  // the file of a `ChannelsRequest`, if the type needs one
  bool is_judged = false;
  bool has_own_timings = false;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};
// The driver also saves its report with the run, for a command that resumes.
BuildReport saved_build_report(const std::string& folder);

struct PlacesFound {
  std::vector<std::string> nodes;
  std::string obstacle{};  // why the rewrite failed, if it did
};

struct PlacesRequest {
  using Answer = std::vector<PlacesFound>;  // for each that is wanted
  static constexpr std::string_view kStep = "places";
  std::vector<Rewrite> done, wanted;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

// Saves the figures by channel that INT8 is balanced with.
struct ChannelsRequest {
  struct Answer {};
  static constexpr std::string_view kStep = "channels";
  std::string path;

  void write(JsonWriter& json) const;
  static Answer read(Json /*answer*/) { return {}; }
};

struct CalibrateRequest {
  using Answer = std::vector<NodeChoice>;  // each with its ranges, or unsuited
  static constexpr std::string_view kStep = "calibrate";
  std::vector<Rewrite> rewrites;
  std::string kind, channels;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

struct HarmRequest {
  using Answer = std::vector<std::pair<std::string, double>>;  // each quantised group's share
  static constexpr std::string_view kStep = "harm";
  std::vector<Rewrite> rewrites;
  Quantization quantization;
  std::string channels;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

struct MachineRequest {
  struct Answer {
    std::string tensorrt, gpu;
    bool takes_types_from_model = false;
  };
  static constexpr std::string_view kStep = "machine";
  bool will_quantize = false;  // so it must have the packages for that

  void write(JsonWriter& json) const { json.field("will_quantize", will_quantize); }
  static Answer read(Json answer);
};

struct ReferenceRequest {
  using Answer = std::vector<OutputError>;  // how far the outputs move if the inputs do by FP16's step
  static constexpr std::string_view kStep = "reference";
  std::string path;
  bool measures_rounding = false;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

struct CompareRequest {
  struct Answer {
    std::vector<OutputError> outputs;  // empty if the user's saved outputs do not cover all that was run
    int samples = 0, range_ends = 0;
    std::vector<std::string> unsaved;   // the outputs that the user's lack
    std::optional<MetricScore> metric;  // without its name and its limit
  };
  static constexpr std::string_view kStep = "compare";
  std::string reference;  // what a `ReferenceRequest` saved, if anything
  std::vector<std::string> saved_outputs;
  std::vector<std::string> names;  // of the outputs to compare; all if empty
  bool was_calibrated = false;
  bool is_search = false;    // a metric then scores the samples that are set aside, and not those that judge
  bool only_scores = false;  // of a search, so the others need not run to be searched for NaN

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

struct SurveyRequest {
  using Answer = std::vector<Suspect>;
  static constexpr std::string_view kStep = "survey";
  std::string excerpts;  // a file that it writes

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

struct DriftRequest {
  using Answer = std::vector<Suspect>;
  static constexpr std::string_view kStep = "drift";
  std::string excerpts, model;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

// An engine's file, and how it is launched.
struct SavedEngine {
  std::string path;
  bool cuda_graph = false;
};

struct Race {
  double own_ms = 0, other_ms = 0;
  double margin_ms = 0;  // of their difference, at 99%

  [[nodiscard]] double gain_ms() const { return other_ms - own_ms; }
};

struct RaceRequest {
  using Answer = Race;
  static constexpr std::string_view kStep = "race";
  SavedEngine other;
  bool needs_cuda_graph = false;

  void write(JsonWriter& json) const;
  static Answer read(Json answer);
};

}  // namespace layerscope
