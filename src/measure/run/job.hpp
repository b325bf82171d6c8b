#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "measure/run/request.hpp"
#include "read/input.hpp"

namespace layerscope {

using InputShapes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;  // by name

// A request, completed from the model. python/layerscope/driver/job.py receives it and explains the fields.
struct RunJob : RunRequest {
  std::string engine, onnx;  // exactly one is set; both are absolute
  std::uint64_t engine_offset = 0;
  std::string source_model;  // an ONNX file that the engine should have come from
  InputShapes input_shapes;
  std::vector<std::int64_t> item_shape;
  bool deepstream = false, strongly_typed = false, precision_is_advice = false;
  std::string calibration_cache;
  std::vector<std::string> warnings;

  // Every file of the user's that the run reads.
  [[nodiscard]] std::vector<std::string> inputs() const;
  // How long a child may show no sign of life. Old builders are silent throughout.
  [[nodiscard]] int silence_limit_s(bool building) const { return timeout_s.value_or(building ? 3600 : 300); }
};

// Checks the request and the model. `model` must outlive the job, since it may own an unpacked copy.
RunJob make_job(const Input& model, const RunRequest& request);

// For the driver, which works in `folder`.
std::string job_json(const RunJob& job, const std::string& folder);

}  // namespace layerscope
