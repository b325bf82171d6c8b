#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/trace/ledger.hpp"
#include "model/layer.hpp"
#include "model/run.hpp"

namespace layerscope {

// The latency, ledger, copies, gaps and slowest inferences of one engine's `runs`. `first_run` is the one
// whose id is 0. The per-inference times are also put in `latency`.
EngineTiming time_engine(const LaunchTimeline& timeline, LedgerBuilder& ledgers,
                         std::span<const Run* const> runs, const Run* first_run,
                         const std::vector<Layer>& layers, const std::vector<std::int32_t>& op_layers,
                         Latency& latency);

}  // namespace layerscope
