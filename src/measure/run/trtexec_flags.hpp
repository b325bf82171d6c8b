#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/run/build_flags.hpp"
#include "measure/run/job.hpp"
#include "tensorrt/release.hpp"

// The one place that spells a build for trtexec, whether it is to run now or is written into reproduce.sh.
namespace layerscope {

// trtexec's flags come and go between releases.
struct TrtexecDialect {
  std::function<bool(std::string_view flag)> knows;
  bool formats_have_types = true;
};
TrtexecDialect dialect_of(const tensorrt::Release& release);

struct TrtexecBuild {
  std::string onnx, engine;  // with no engine, none is saved
  // Its I/O formats must be in full: one for each tensor, with the type that it is to have.
  BuildSettings settings;
  std::vector<std::string> types;  // that the builder may use besides FP32
  InputShapes low, best, high;     // the range to build for, if there is one
};

// Each throws for what this trtexec cannot be told.
std::vector<BuildFlag> trtexec_build_flags(const TrtexecBuild& build, bool on_dla,
                                           const TrtexecDialect& dialect);
// The plugins, the DLA and the way of launching, which a build and a loaded engine have alike.
std::vector<BuildFlag> trtexec_engine_flags(const RunJob& job, const TrtexecDialect& dialect);

std::string shape_list(const InputShapes& shapes);  // as both trtexec and `run` take them

// trtexec ignores a cache whose title names another calibrator than its own, and calibrates on random values.
void copy_scales_for_trtexec(const std::string& cache, const std::string& copy);

}  // namespace layerscope
