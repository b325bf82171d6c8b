#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/checkup.hpp"
#include "model/deepstream.hpp"
#include "model/finding.hpp"

// What is wrong in one file of each kind.
namespace layerscope {

// Whether the sources, the muxer and the engines agree on the batch.
void check_batching(const DeepStreamConfig& config, std::vector<Finding>& findings);
// What would stop or slow the start of each enabled element, and how to profile its engine.
std::vector<Finding> check_deepstream(const DeepStreamConfig& config);

// `tensorrt` is the release that is to load it ("10.3", "rtx"), or empty.
std::vector<Finding> check_engine(const EngineHeader& engine, std::string_view tensorrt);
Finding check_wrong_file(const std::string& path, const WrongFile& file);

Finding check_legacy_model(const LegacyModel& model);
// Says how to reach ONNX and whether that alone cures the model's operators; sets the fix and the command.
void show_way_to_onnx(const LegacyModel& model, Finding& finding);

}  // namespace layerscope
