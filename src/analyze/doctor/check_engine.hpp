#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/checkup.hpp"

namespace layerscope {

// `tensorrt` is the release that is to load it ("10.3", "rtx"), or empty.
std::vector<Finding> check_engine(const EngineHeader& engine, std::string_view tensorrt);
Finding check_wrong_file(const std::string& path, const WrongFile& file);

}  // namespace layerscope
