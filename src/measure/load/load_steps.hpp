#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "measure/run/candidate.hpp"
#include "model/load.hpp"
#include "model/source_graph.hpp"

// The driver's steps for a sweep.
namespace layerscope {

inline constexpr std::string_view kDoesNotFit = "does not fit in the GPU's memory";

struct DeclaredInput {
  std::string name;
  std::vector<std::int64_t> shape;    // negative where it is free
  std::vector<std::int64_t> least{};  // that an engine allows; empty for a model
};
using DeclaredInputs = std::vector<DeclaredInput>;

DeclaredInputs inputs_of(const SourceGraph& model);
DeclaredInputs inputs_of(Candidate& engine);

// Each also saves the latency of one inference at a time, so that the layers can be timed after it.
std::vector<LoadPoint> measure_streams(Candidate& engine, const std::vector<int>& streams);
// `cache` names the inputs that stay on the GPU. Its throughput counts steps.
LoadPoint measure_steps(Candidate& engine, const std::vector<InputShapes>& steps,
                        const std::vector<std::string>& cache);

}  // namespace layerscope
