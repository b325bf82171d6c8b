#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/deployed_files.hpp"
#include "model/frame.hpp"
#include "model/layer.hpp"
#include "model/load.hpp"
#include "model/run.hpp"
#include "model/tuning.hpp"

namespace layerscope {

struct DeepStreamConfig;
struct LogScan;
struct SourceGraph;
struct Trace;
struct TraceTotals;

struct InputFile {
  std::string path;
  std::string format;
};

// Formats that are known, and hold no layers. The first has times by stage.
inline constexpr std::string_view kStageReport = "stage-report", kNamedNumbers = "named-numbers",
                                  kOwnOutput = "layerscope-output";

// One file's list of an engine's layers.
struct LayerTable {
  std::vector<Layer> layers;
  std::optional<std::int64_t> iterations;
  std::vector<std::string> bindings;        // the engine's inputs and outputs
  double resolution_ms = 0;                 // how far rounding may have moved each time
  bool partial = false;                     // rows are missing: the input was cut
  bool names_only = false;                  // layer information of an engine built without detail
  bool omits_zeros = false;                 // a printed table, which leaves out layers that took no time
  bool loose = false;                       // home-made, with no name that only TensorRT would give
  bool before_fusion = false;               // the builder went on to fuse these
  std::vector<std::size_t> profile_starts;  // where each optimisation profile after the first begins
};

// What one file says. A reader fills the parts that its format has.
struct Evidence {
  InputFile file;
  std::vector<std::string> warnings;  // whatever was skipped, repaired or assumed
  bool unread = false;                // for a diagnosis: it, or part of it, could not be understood
  RunFacts run;
  Latency latency;
  std::optional<LayerTable> times;
  std::optional<LayerTable> graph;        // layer information: the very rows that are timed
  std::optional<LayerTable> build_graph;  // from a verbose log; compiler regions are still whole
  std::optional<LayerTable> placement;    // DLA and GPU lists, printed before reformats are added
  std::optional<LayerTable> counted;      // with hardware counters, and the times of that pass
  std::optional<Frame> frame;
  std::optional<Load> load;
  std::shared_ptr<Trace> trace;
  std::shared_ptr<TraceTotals> trace_totals;
  std::shared_ptr<SourceGraph> model;
  std::shared_ptr<LogScan> log;
  std::optional<EngineHeader> engine;
  std::optional<LegacyModel> legacy_model;
  std::shared_ptr<DeepStreamConfig> config;
  std::optional<WrongFile> wrong;
  std::optional<TrialRecord> trials;

  [[nodiscard]] bool has_latency() const { return latency.gpu.typical() || latency.host.typical(); }
  [[nodiscard]] bool has_measurements() const {
    return times || graph || counted || trace || trace_totals || frame || load || has_latency();
  }
};

// The tables in which a file lists layers, apart from `counted`, whose reader takes no nameless row.
inline constexpr std::array kLayerTables{&Evidence::times, &Evidence::graph, &Evidence::build_graph,
                                         &Evidence::placement};

}  // namespace layerscope
