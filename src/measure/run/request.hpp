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
  std::vector<int> streams, batches;
  std::vector<std::string> sweep;  // each a point's shapes
  std::optional<double> p99_ms;
  std::string host;  // to measure on, over ssh

  // Each member with its name, which is its keyword in Python and its key on the way to another machine.
  template <typename Visit>
  void for_each_field(const Visit& visit) {
    visit("model", model);
    visit("output", output);
    visit("plugins", plugins);
    visit("inputs", input_files);
    visit("preprocess", preprocessing.method);
    visit("resize", preprocessing.resize);
    visit("mean", preprocessing.mean);
    visit("std", preprocessing.deviation);
    visit("bgr", preprocessing.bgr);
    visit("shapes", shapes);
    visit("min_shapes", least_shapes);
    visit("max_shapes", largest_shapes);
    visit("batch", batch);
    visit("dla_core", dla_core);
    visit("device", device);
    visit("iterations", iterations);
    visit("warm_up", warm_up_ms);
    visit("timeout", timeout_s);
    for_each_option(build, [&](BuildOption option, auto& setting) { visit(option.key().c_str(), setting); });
    visit("layer_timer", layer_timer);
    visit("timing_cache", timing_cache);
    visit("gie", gie);
    visit("python", python);
    visit("trtexec", trtexec);
    visit("calling_python", calling_python);
    visit("cuda_graph", cuda_graph);
    visit("build_only", build_only);
    visit("rebuild", rebuild);
    visit("allow_host_code", allow_host_code);
    visit("self_test", self_test);
    visit("counters", counters);
    visit("energy", energy);
    visit("streams", streams);
    visit("batches", batches);
    visit("sweep", sweep);
    visit("p99", p99_ms);
    visit("on", host);
  }
};

}  // namespace layerscope
