#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/layer.hpp"
#include "model/profile.hpp"
#include "model/tensorrt_use.hpp"
#include "present/profile_views.hpp"
#include "present/terminal.hpp"

// The parts of the terminal's view, a file each.
namespace layerscope {

// Accounts for the model's nodes, and opens up the DLA and compiler regions that hold the most time.
void print_model(Terminal& terminal, const Profile& profile);

// A section with its own heading.
void print_tensorrt_use(Terminal& terminal, const TensorRtUse& use);

// The main table, with its heading. Rows past `view.top` become one, so that it still adds up.
void print_time_table(Terminal& terminal, const Profile& profile, const TextView& view);

// The phases, each engine's ledger and slowest inferences, and whether TensorRT ran.
void print_trace(Terminal& terminal, const Profile& profile);

// What bounds the layer and how near that limit it ran: "memory 87%". Empty if unknown.
std::string describe_work(const Layer& layer);

// For the headline. Empty if nothing is known.
std::string describe_memory(const Profile& profile);
std::string describe_live_memory(const LiveMemory& live);
std::string describe_energy(const Energy& energy);
void print_live_tensors(Terminal& terminal, const Profile& profile, const LiveMemory& live);
// The slowest layers that have counters, each with its verdict.
void print_counters(Terminal& terminal, const Profile& profile, const TextView& view);

// Each finding with its price, its first `most_evidence` lines of evidence, its fix and its command.
void print_findings(Terminal& terminal, const std::vector<Finding>& findings, std::size_t most_evidence);

}  // namespace layerscope
