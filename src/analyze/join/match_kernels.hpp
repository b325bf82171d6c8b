#pragma once

#include <string>
#include <vector>

#include "analyze/join/match_names.hpp"
#include "model/layer.hpp"

namespace layerscope {

// What a compiled kernel is known by. Either may be unknown.
struct KernelName {
  std::string range;   // the compiler's own name for the work
  std::string kernel;  // or the tactic
};

// Gives the names of a step, or of the row that TensorRT 10 lists for one.
KernelName kernel_name_of(const Layer& row);

// The rows that stand for kernels of compiled regions, and not for shapes or waits.
std::vector<std::size_t> compiled_rows(const std::vector<Layer>& layers);

// For each of `launched`, its index in `listed`, or kUnmatched. Several may share one, as a loop's do.
// Nothing is matched if the two have different code under the same names, as two builds of one model do.
std::vector<int> match_kernels(const std::vector<KernelName>& launched,
                               const std::vector<KernelName>& listed);

}  // namespace layerscope
