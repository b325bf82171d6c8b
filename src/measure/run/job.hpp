#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json_writer.hpp"
#include "measure/run/input_files.hpp"
#include "measure/run/request.hpp"
#include "read/input.hpp"

namespace layerscope {

using InputShapes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;  // by name

// The values of a random input. With no name, it is for every input that has no range of its own.
struct ValueRange {
  std::string input;
  double low = 0, high = 1;
};

// The metric by which an engine's outputs are scored.
struct MetricChoice {
  std::string name;                    // one that is built in, or FILE.py:FUNCTION
  std::vector<std::string> outputs{};  // empty if it is to choose them
  std::string labels{};
};

// A request, completed from the model. python/layerscope/driver/job.py receives it and explains the fields.
struct RunJob : RunRequest {
  std::string engine, onnx;  // both are absolute; a model has no engine until it is built
  std::uint64_t engine_offset = 0;
  std::string source_model;  // an ONNX file that the engine should have come from
  InputShapes input_shapes, min_shapes, max_shapes;
  std::vector<std::int64_t> item_shape;
  bool deepstream = false, precision_is_advice = false;
  std::vector<std::string> warnings;
  InputFiles samples;
  std::vector<ValueRange> random_inputs;
  std::optional<MetricChoice> metric;
  InputShapes usual_shapes;  // from a config, for the inputs whose sizes the model leaves free
  int traced_streams = 1;
  bool is_quiet = false;  // its steps print no lines of their own

  // Every file of the user's that the run reads, and those of them that give or score its samples.
  [[nodiscard]] std::vector<std::string> inputs() const;
  [[nodiscard]] std::vector<std::string> sample_files() const;
  [[nodiscard]] bool is_sweep() const {
    return !streams.empty() || !batches.empty() || !sweep.empty() || p99_ms;
  }
  // How long a child may show no sign of life. Old builders are silent throughout.
  [[nodiscard]] int silence_limit_s(bool building) const { return timeout_s.value_or(building ? 3600 : 300); }
};

// Checks the request and the model. `model` must outlive the job, since it may own an unpacked copy.
RunJob make_job(const Input& model, const RunRequest& request);

// One NAME:1x3x224x224 for each input, with commas between them. A name may come more than once.
InputShapes shapes_in(std::string_view flag, std::string_view text);
void set_shapes(InputShapes& shapes, const InputShapes& others);  // in the place of those with their names

// The member "job", for the driver, which works in `folder`.
void write_job(JsonWriter& json, const RunJob& job, const std::string& folder);

}  // namespace layerscope
