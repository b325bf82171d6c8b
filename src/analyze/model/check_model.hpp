#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/options.hpp"
#include "model/source_graph.hpp"

namespace layerscope {

// What would stop or spoil a build of this model, errors first. Empty for a sound model with fixed shapes.
// Throws if `options.tensorrt` is not a version.
std::vector<Finding> check_model(const SourceGraph& model, const DoctorOptions& options,
                                 const std::string& path);

}  // namespace layerscope
