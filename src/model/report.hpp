#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/statistics.hpp"
#include "model/group.hpp"
#include "model/timeline.hpp"

// What the report's page draws beyond the profile itself. The page computes no result of its own.
namespace layerscope {

// The one number to quote for a run.
struct Headline {
  std::string label;
  std::optional<double> ms;
  Basis basis = Basis::kMeasured;
  std::string advice;  // why this number, and how the others relate to it
};

// Consecutive layers that the graph can draw as one node. Folds nest, and parents come first.
struct Fold {
  std::string kind;  // engine module repeat block quiet
  std::string label;
  int first = 0, last = 0;  // layer ids, inclusive
  int parent = -1;
  std::optional<double> mean_ms;
  Basis basis = Basis::kMeasured;
};

// Sizes that follow from shapes and types; not what TensorRT allocates, since it reuses buffers.
struct MemoryUse {
  std::vector<std::optional<double>> weight_bytes, output_bytes;  // for each layer
  std::optional<double> total_weight_bytes, total_output_bytes;
  std::int64_t unsized_layers = 0;  // whose outputs have no known size
  bool from_model = false;          // some types are the source model's, which the engine may have narrowed
};

struct Histogram {
  double start_ms = 0, bin_ms = 0;
  std::vector<std::int64_t> counts;
  std::int64_t beyond = 0;  // samples past the last bin
};

struct Outlier {
  std::int64_t inference = 0;
  double ms = 0, excess_ms = 0;  // the excess is over the median
};

// One time of every inference. An inference is an id into the trace's, or else a place in the file.
struct LatencySeries {
  std::string measure;        // latency gpu host layers
  std::optional<int> engine;  // of a trace
  std::optional<int> gpu;     // where that engine ran on several, each has series of its own
  Spread spread;
  std::int64_t count = 0;
  // All samples, or of a long series the fastest and slowest of each stretch, and the outliers.
  std::vector<std::int64_t> inferences;
  std::vector<double> ms;
  Histogram histogram;
  double outlier_above_ms = 0;
  std::int64_t outlier_count = 0;
  std::vector<Outlier> outliers;  // the slowest of them
};

struct Report {
  std::string title;
  Headline headline;
  std::vector<int> slowest;  // layer ids
  Group rest;                // the layers not among `slowest`
  std::vector<Grouping> groupings;
  std::vector<Group> main_modules;  // as on the terminal's one screen; empty where it shows layers
  std::vector<Module> modules;
  std::vector<Module> folded_modules;  // as with --fold
  std::vector<double> module_own_ms;   // of each module: the part that is in none of its children
  Grouping reformats;                  // by cause; adds up to `reformat_ms`
  std::optional<double> reformat_ms;
  MemoryUse memory;
  std::vector<Fold> folds;
  std::vector<LatencySeries> latency;
  std::optional<Timeline> timeline;
};

// One bar of a waterfall, which runs from the sum before to the sum after.
struct Step {
  int index = -1;  // of a diff's group or cause; -1 for all the smaller ones together
  std::int64_t count = 1;
  double from_ms = 0, delta_ms = 0;
};

struct Waterfalls {
  std::vector<Step> groups, causes;
  std::optional<double> speedup;  // of the gate's measure: before over after
  bool within_noise = false;
  std::optional<double> outside_ms;  // the change in latency that the layers do not explain, if it is large
};

}  // namespace layerscope
