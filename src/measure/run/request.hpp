#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/build_settings.hpp"
#include "model/run.hpp"

namespace layerscope {

// How a folder's files become a model's input.
struct Preprocessing {
  std::string method{};  // a preset, or FILE.py:FUNCTION
  std::string resize{};
  std::vector<double> mean{}, deviation{};
  bool bgr = false;
};

// The options of docs/run.md. Empty means the default, or what a DeepStream config says.
struct RunRequest {
  std::string model, output;
  std::vector<std::string> plugins, input_files;
  Preprocessing preprocessing;
  std::vector<std::string> shapes, least_shapes, largest_shapes;  // each NAME:1x3x224x224
  std::optional<int> batch, dla_core, device, iterations, warm_up_ms, timeout_s;
  BuildSettings build;
  std::optional<TimingMethod> layer_timer;
  std::string timing_cache, gie, python, trtexec;
  std::string calling_python;  // tried first, where `python` is empty
  bool cuda_graph = false, build_only = false, rebuild = false, allow_host_code = false, self_test = false;
  bool counters = false, energy = false;
};

}  // namespace layerscope
