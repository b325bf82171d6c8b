#pragma once

#include <string_view>

#include "model/evidence.hpp"
#include "model/options.hpp"
#include "read/input.hpp"

namespace layerscope {

// A reader. `recognise` judges by content alone and never throws for a file that is not its own;
// once it has said yes, any fault is `read`'s to report.
struct Format {
  std::string_view name;
  bool (*recognise)(const Input& input);
  void (*read)(const Input& input, const Options& options, Evidence& evidence);
};

// One file each; the table in formats.cpp gives the order in which they are asked.
extern const Format kEngine, kRecording, kNsysReport, kNsysSqlite, kNvprofSqlite, kXPlane, kOnnxModel;
extern const Format kSavedProfile, kTrialRecord, kKinetoTrace, kOnnxRuntimeProfile, kTorchTensorRtTrace,
    kTensorFlowTrace, kPerfettoExport;
extern const Format kLayerInfo, kExportedTimes, kTrexMetadata, kExportedProfile, kProfilerJson;
extern const Format kNcuCsv, kNsysStats, kNvprofText, kPerfAnalyzer, kProfilerCsv, kLog, kOwnResult,
    kEdgeLlmProfile;
extern const Format kSavedLoad, kSavedBoard, kTegrastats;

}  // namespace layerscope
