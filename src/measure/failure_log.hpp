#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"

namespace layerscope {

// The errors and warnings in a child's log. Empty if it holds no error.
std::vector<Finding> diagnose_failure(const std::string& log_path);

// Its last few lines, for when it holds none.
std::string end_of_log(const std::string& log_path);

}  // namespace layerscope
