#pragma once

#include <vector>

#include "model/checkup.hpp"
#include "model/options.hpp"

namespace layerscope {

// All that is wrong in the files, which inform each other.
Checkup check_files(std::vector<Evidence> files, const DoctorOptions& options);

}  // namespace layerscope
