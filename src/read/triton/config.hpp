#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "read/input.hpp"

namespace layerscope {

// What a Triton config.pbtxt says of how its model is run.
struct TritonConfig {
  std::string backend;     // or its platform
  std::string model_file;  // the latest version's; empty if there is none
  std::int64_t max_batch_size = 0;
  std::int64_t instances = 1;  // on one GPU
  bool cuda_graphs = false;
  std::map<std::string, std::vector<std::int64_t>> input_dims;  // without the batch; negative where free
  std::string precision;                                        // of ONNX Runtime's TensorRT provider
};

bool is_triton_config(const Input& input);
TritonConfig read_triton_config(const Input& input);

}  // namespace layerscope
