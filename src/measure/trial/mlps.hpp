#pragma once

#include "model/quantization.hpp"
#include "model/source_graph.hpp"

// An MLP's first multiplication also quantises its result for the second, so the two are chosen together.
namespace layerscope {

// Without the first, the second needs a slow kernel to quantise its input. So the first is a loss only if the
// two are one together.
void pool_gains_of_mlps(Quantization& quantization, const SourceGraph& model);

// Takes back each INT8 multiplication whose GELU is read in FP16. TensorRT 10.6 would store its sums in
// FP16 before it scales them, where they do not fit.
void spare_before_wide_gelus(Quantization& quantization, const SourceGraph& model);

}  // namespace layerscope
