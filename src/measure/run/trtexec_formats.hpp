#pragma once

#include <string>

#include "model/build_settings.hpp"

namespace layerscope {

// What a trtexec's I/O formats can say.
struct FormatGrammar {
  bool has_types = true;       // until TensorRT 11 each has a type, and none is optional
  bool has_wide_types = true;  // int64, bool, uint8 and bf16 came in TensorRT 9
  bool can_change_types = true;
};

// trtexec gives a lone format to every tensor, integers too. This writes out one for each of the model's
// tensors, to the effect that `run` has with the bindings. Throws where trtexec cannot have that effect.
BuildSettings with_formats_in_full(BuildSettings settings, const std::string& onnx, FormatGrammar grammar);

}  // namespace layerscope
