#pragma once

#include <string>
#include <string_view>

// Interprets the text of an NVTX range.
namespace layerscope {

struct RangeName {
  std::string name;  // without what varies from call to call or only describes it
  bool enqueue = false;
  bool suggests_inference = false;
  bool builder = false;
  bool warm_up = false;
  bool is_operator = false;  // PyTorch's, passed on as NVTX
  bool internal = false;     // of TensorRT's compiler: never a layer
};

RangeName read_range_name(std::string_view text);

// Libraries whose ranges mark their own calls, inside the user's layers.
bool is_library_domain(std::string_view domain);

}  // namespace layerscope
