#pragma once

#include <cstddef>
#include <vector>

#include "analyze/trace/run.hpp"

namespace layerscope {

// Gives `inference.step` to the runs of a program that generates tokens. Prefill launches other kernels than
// decoding, so if it was taken for an engine of its own, it joins the decoder. Gives how many engines are
// left.
std::size_t find_decoder_steps(const LaunchTimeline& timeline, std::vector<Run>& runs, std::size_t engines);

}  // namespace layerscope
