#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"
#include "model/finding.hpp"
#include "model/layer.hpp"
#include "model/run.hpp"
#include "model/tuning.hpp"

namespace layerscope {

struct ModelJoin;
struct TraceSummary;

struct Engine {
  std::string name;
  std::optional<std::int64_t> iterations;
  std::optional<double> total_ms;
};

// A tensor that one layer writes and a later one reads.
struct Edge {
  int from = 0, to = 0;
  int input = 0;  // index into the reader's inputs
};

// Analysis goes through these stages in turn. A pass takes the stage that it needs and gives the next, so it
// cannot read what is not yet known. An id is an index into its list.

// The facts of a run, merged from all of its files.
struct RunDescription {
  std::vector<InputFile> inputs;
  std::vector<std::string> warnings;
  RunFacts run;
  Latency latency;
  std::shared_ptr<const SourceGraph> model;
  TrialRecord trials;
  std::optional<Frame> frame;  // null if there is only an engine
  std::optional<Load> load;    // null without a sweep

  [[nodiscard]] std::vector<std::string> input_paths() const;
};

// This step adds a layer for each row of the input.
struct LayerList : RunDescription {
  std::vector<Engine> engines;
  std::vector<Layer> layers;  // in execution order
  std::vector<std::string> bindings;
  bool partial = false;        // rows are missing
  bool names_only = false;     // the layer information has no detail
  bool model_only = false;     // there is no engine: the layers are the model's nodes
  bool before_fusion = false;  // the layers are the network's, and say nothing of the engine
  bool mixes_engines = false;  // a summary's rows are of several engines, which cannot be told apart
  std::shared_ptr<TraceSummary> trace;

  [[nodiscard]] double sum_ms(const std::vector<int>& layer_ids) const;
  [[nodiscard]] const Layer& row(RowId id) const {
    return id.step < 0 ? layers[id.layer] : layers[id.layer].steps[id.step];
  }
};

// This step ties the layers to the model and to each other, and adds them up.
struct Breakdown : LayerList {
  std::shared_ptr<ModelJoin> model_join;
  std::vector<Edge> edges;
  std::optional<std::int64_t> iterations;  // null if engines differ
  std::optional<double> total_ms;          // the sum over `layers`; not the latency

  // A time as a share of `total_ms`; 0 when there are no times, so that no threshold trips.
  [[nodiscard]] double share_of(double ms) const { return total_ms && *total_ms > 0 ? ms / *total_ms : 0; }
  // An estimate, as if every layer drew the mean power.
  [[nodiscard]] std::optional<double> joules_of(double ms) const {
    return run.energy && total_ms ? std::optional(run.energy->joules() * share_of(ms)) : std::nullopt;
  }
};

// This step compares the layers' work with the GPU's limits.
struct Assessment : Breakdown {
  std::optional<Roofline> roofline;
};

// The complete result of analysing a run.
struct Profile : Assessment {
  std::vector<Finding> findings;
  std::vector<Note> notes;
  MemoryBreakdown memory{};
};

}  // namespace layerscope
