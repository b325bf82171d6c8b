#pragma once

#include <string>

#include "measure/run/driver.hpp"

// The choice of how layers are timed.
namespace layerscope {

struct CuptiFault {
  std::string reason{};  // empty if the layers were timed
  bool is_ours = false;  // the recording is then kept in failed/, and is otherwise removed
};

CuptiFault time_layers_with_cupti(const RunJob& job, const WorkFolder& folder, Driver& driver);

// With CUPTI if it works, unless the job asks for a timer.
RunOutcome time_layers(RunJob& job, const WorkFolder& folder, Driver& driver);

}  // namespace layerscope
