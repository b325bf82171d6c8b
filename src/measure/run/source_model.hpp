#pragma once

#include <memory>
#include <string>
#include <vector>

#include "measure/run/job.hpp"
#include "measure/run/work_folder.hpp"
#include "model/source_graph.hpp"

// The user's ONNX model, and the files of its weights.
namespace layerscope {

std::shared_ptr<const SourceGraph> read_model(const std::string& path);

// TensorRT looks for them beside the path that it is given, even where that is a link.
std::vector<std::string> weight_files(const std::string& path, const SourceGraph& model);

// The folder points at the model, so that `show` can speak of the user's own nodes, and at its weights, so
// that it can be built again from there.
void link_source_model(const RunJob& job, const WorkFolder& folder);

}  // namespace layerscope
