#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/run/job.hpp"
#include "measure/trial/request.hpp"

namespace layerscope {

// Throws unless the request names an ONNX model, and options that trials can take.
RunJob make_trial_job(const Input& model, const TrialRequest& request, std::string_view command);
Profile profile_of_model(const RunJob& job, const std::vector<std::string>& more_files = {});

}  // namespace layerscope
