#pragma once

#include <optional>

#include "model/deployed_files.hpp"
#include "read/input.hpp"

namespace layerscope {

std::optional<EngineHeader> read_engine_header(const Input& input);  // null if it is no engine

}  // namespace layerscope
