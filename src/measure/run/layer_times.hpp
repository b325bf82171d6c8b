#pragma once

#include <string>

#include "measure/run/driver.hpp"

// The order of the driver's steps, and the choice of how layers are timed.
namespace layerscope {

// Builds if there is a model, then measures latency; for --build-only, lists the layers instead.
RunOutcome prepare_engine(const RunJob& job, const RunFolder& folder, Driver& driver);

// Gives the reason if CUPTI could not time the layers, and then leaves no recording behind.
std::string time_layers_with_cupti(const RunJob& job, const RunFolder& folder, Driver& driver);

// With CUPTI if it works, unless the job asks for a timer.
RunOutcome time_layers(RunJob& job, const RunFolder& folder, Driver& driver);

}  // namespace layerscope
