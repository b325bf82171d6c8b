#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "read/input.hpp"

namespace layerscope {

using InputShapes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;  // by name

// What `run` is to do. python/layerscope/driver/job.py receives it and explains the fields.
struct RunJob {
  std::string model;
  std::string engine, onnx;  // exactly one is set; both are absolute
  std::uint64_t engine_offset = 0;
  std::string source_model;  // an ONNX file that the engine should have come from
  std::vector<std::string> plugins;
  InputShapes shapes;
  std::optional<std::int64_t> batch;
  std::vector<std::int64_t> item_shape;
  bool deepstream = false, strongly_typed = false;
  std::string precision;
  bool precision_is_advice = false;
  std::string calibration_cache, timing_cache;
  std::optional<std::int64_t> dla_core;
  std::int64_t device = 0;
  bool cuda_graph = false, build_only = false, allow_host_code = false;
  std::optional<int> iterations;
  int warm_up_ms = 0;
  std::optional<int> timeout_s;
  std::vector<std::string> warnings;

  // Every file of the user's that the run reads.
  [[nodiscard]] std::vector<std::string> inputs() const;
  // How long a child may show no sign of life. Old builders are silent throughout.
  [[nodiscard]] int silence_limit_s(bool building) const { return timeout_s.value_or(building ? 3600 : 300); }
};

// Checks the flags and the model. `model` must outlive the job, since it may own an unpacked copy.
RunJob make_job(const Input& model, const Arguments& arguments);

// For the driver, which works in `folder`.
std::string job_json(const RunJob& job, const std::string& folder);

}  // namespace layerscope
