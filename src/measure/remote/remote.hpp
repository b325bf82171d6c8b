#pragma once

#include <string>

#include "measure/record/record.hpp"
#include "measure/trial/request.hpp"

// `--on HOST`. Each verb does there what it would do here, and brings the folder back.
namespace layerscope::remote {

RunResult run(const RunRequest& request);
TrialResult try_model(const TrialRequest& asked, bool tunes);
RecordResult record(RecordRequest request);

// The far end, on standard input and output. It touches only `folder`; with none, it names its protocol.
void serve(const std::string& folder);

}  // namespace layerscope::remote
