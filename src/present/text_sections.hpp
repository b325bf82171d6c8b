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

Cell headline_label(std::string_view label);
void print_run_line(Terminal& terminal, const Profile& profile);
void print_latency_line(Terminal& terminal, const Profile& profile);  // the one to quote
void print_latency_in_full(Terminal& terminal, const Profile& profile);
void print_sum_line(Terminal& terminal, const Profile& profile);

void print_frame_line(Terminal& terminal, const Frame& frame);
// Prints at most that many rows. With 0, it prints every stage and its parts.
void print_stages(Terminal& terminal, const Frame& frame, std::size_t most);

// The best point, and how to deploy it.
void print_load_headlines(Terminal& terminal, const Load& load);
// At most that many points and modules, and what grows. With 0 points, it prints them all.
void print_load(Terminal& terminal, const Load& load, std::size_t most_points, std::size_t most_modules);
std::string describe_overlap(const TraceSummary& trace);  // empty if no inferences ran side by side
void print_overlap(Terminal& terminal, const Profile& profile);

// Accounts for the model's nodes, and opens up the DLA and compiler regions that hold the most time.
void print_model(Terminal& terminal, const Profile& profile);

// A section with its own heading.
void print_tensorrt_use(Terminal& terminal, const TensorRtUse& use);

// The main table, with its heading. Rows past `view.top` become one, so that it still adds up.
void print_time_table(Terminal& terminal, const Profile& profile, const TextView& view);

void print_group_table(Terminal& terminal, const Profile& profile, const Grouping& grouping,
                       const TextView& view);

// A line each on the engines, the phases and whether TensorRT ran, where these are not as one would expect.
void print_trace_headlines(Terminal& terminal, const Profile& profile);
void print_tensorrt_headline(Terminal& terminal, const TensorRtUse& use);
void print_kernel_totals(Terminal& terminal, const TraceSummary& trace, std::size_t most);

// The phases, each engine's ledger and slowest inferences, and whether TensorRT ran.
void print_trace(Terminal& terminal, const Profile& profile);

// Each of these returns an empty text if its facts are unknown.
std::string describe_bound(const Layer& layer);  // by counters, and how near that limit it ran: "memory 87%"
std::string describe_least_time(const Layer& layer);  // an estimate, where there are no counters
std::string describe_rates(const Layer& layer);

// Gives the headline's text about memory, which is empty if nothing is known.
std::string describe_memory(const Profile& profile);
std::string describe_live_memory(const LiveMemory& live);
std::string describe_energy(const Energy& energy);
void print_live_tensors(Terminal& terminal, const Profile& profile, const LiveMemory& live);
// The slowest layers that have counters, each with its verdict.
void print_counters(Terminal& terminal, const Profile& profile, const TextView& view);

bool has_counters(const Profile& profile);

void print_finding_title(Terminal& terminal, const Finding& finding);
// Each finding with its price, its first `most_evidence` lines of evidence, its fix and its command.
void print_findings(Terminal& terminal, const std::vector<Finding>& findings, std::size_t most_evidence);

}  // namespace layerscope
