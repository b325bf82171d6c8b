#pragma once

#include "model/machine.hpp"

namespace layerscope {

// Whatever might crash or hang is left to child processes: nvidia-smi, and Python importing TensorRT.
Machine probe_machine();

}  // namespace layerscope
