#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "analyze/trace/framework_marks.hpp"
#include "model/profile.hpp"

namespace layerscope {

// The reported work, divided into what ran inside TensorRT and what did not. Times are per inference,
// or totals where `per_inference` is false.
struct TensorRtTally {
  double inside_ms = 0;
  std::map<std::string, double> outside_ms;  // by operator
  bool per_inference = true, on_host = false;
  std::optional<int> engines;

  std::string proof;            // the costliest kernel whose name proves TensorRT
  std::string earlier_proof;    // one that ran only outside the reported inferences
  std::string framework;        // whose own kernels ran: "PyTorch"
  bool has_layers = false;      // TensorRT named some of the work
  bool by_names_alone = false;  // some work was placed by its neighbours' names
  double shared_ms = 0;         // outside, in kernels that TensorRT also launches or whose names are lost
  double unclaimed_ms = 0;      // the part of that which no operator of the framework launched
  double fallback_ms = 0;
};

// `marks` is null when the trace was only a summary.
TensorRtTally tally_tensorrt(const LayerList& profile, const FrameworkMarks* marks);

}  // namespace layerscope
