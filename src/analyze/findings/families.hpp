#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/profile.hpp"

// Each of these adds one family of findings, and has a source file of its own.
namespace layerscope {

// What ends the growth of the throughput in a sweep.
void find_load_problems(const Assessment& profile, std::vector<Finding>& findings);

// The slowest stage of a frame, and what else lies around the engine.
void find_frame_problems(const Assessment& profile, std::vector<Finding>& findings);

// tensorrt-not-used and low-tensorrt-coverage, from a trace.
void find_framework_problems(const Assessment& profile, std::vector<Finding>& findings);

// Appends what the layers show. No time is priced twice, here or against the findings already listed.
void find_layer_problems(const Assessment& profile, std::vector<Finding>& findings);

// About the whole inference, and how far its measurement can be trusted.
void find_measurement_problems(const Assessment& profile, std::vector<Finding>& findings);

// The advice for an engine that waits for its launches.
std::string way_to_launch_less(const Assessment& profile);

// Whether the latency comes from a pass of its own with nothing traced, as in `run`.
bool has_untraced_latency(const Assessment& profile);

// What the ledger and the phases show: time lost outside the layers. No time is priced twice.
void find_trace_problems(const Assessment& profile, std::vector<Finding>& findings);

// About what the input hides or puts on the wrong row.
void find_visibility_problems(const Assessment& profile, std::vector<Finding>& findings);

// Takes back the advice to lower a precision where a check of the outputs has ruled that out.
void respect_trials(const Assessment& profile, std::vector<Finding>& findings);

}  // namespace layerscope
