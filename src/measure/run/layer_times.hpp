#pragma once

#include <string>

#include "measure/run/driver.hpp"

// Chooses between CUPTI and IProfiler for timing the layers.
namespace layerscope {

struct CuptiFault {
  std::string reason{};  // empty if the layers were timed
  bool is_ours = false;  // the recording is then kept in failed/, and is otherwise removed
};

CuptiFault time_layers_with_cupti(const RunJob& job, const WorkFolder& folder, Driver& driver);

// Times the layers with CUPTI if that works, unless the job asks for a particular timer.
RunOutcome time_layers(RunJob& job, const WorkFolder& folder, Driver& driver);

}  // namespace layerscope
