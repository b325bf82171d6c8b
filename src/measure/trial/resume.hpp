#pragma once

#include <optional>
#include <string>

#include "measure/run/job.hpp"
#include "measure/trial/request.hpp"
#include "model/source_graph.hpp"

// Finding what an earlier run of the same `tune` left.
namespace layerscope {

// Of all that decides a trial's result but the machine. The limits on time and builds, and the batches, do
// not.
std::string fingerprint_of(const RunJob& job, const SourceGraph& model, const TrialRequest& request);

// The one that was asked for, or else the first with the default name that is free or holds these trials.
std::string choose_tuning_folder(const RunJob& job, const std::string& fingerprint);

// The trials in `folder` that were carried out, with this machine's fingerprint. Throws if they are others.
Tuning tuning_so_far(const std::string& folder, const std::string& fingerprint, const std::string& machine);

// The fingerprint covers the trials' machine too. It is empty if the folder holds no trials.
std::string fingerprint_of_trials(const std::string& folder);

}  // namespace layerscope
