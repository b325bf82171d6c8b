#include "analyze/diff/judge.hpp"

#include <algorithm>
#include <cmath>

#include "analyze/diff/diff.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// How far above its typical time an ordinary inference can fall. The maximum is the last resort, as one
// stall would make it hide any change.
double latency_spread(const Latency& latency) {
  const Spread& gpu = latency.gpu;
  const double typical = gpu.typical().value_or(0);
  for (const std::optional<double>& percentile : {gpu.p95, gpu.p90, gpu.p99}) {
    if (percentile) return std::max(0.0, *percentile - typical);
  }
  if (gpu.stddev) return 2 * *gpu.stddev;
  if (latency.gpu_variation) return 2 * *latency.gpu_variation * typical;
  return std::max(0.0, gpu.max.value_or(typical) - typical);
}

double layer_sum_spread(const Profile& profile) {
  double variance = 0;
  for (const Layer& layer : profile.layers) variance += std::pow(layer.spread.stddev.value_or(0), 2);
  return 2 * std::sqrt(variance);
}

}  // namespace

DiffGate measure_gate(const Profile& before, const Profile& after) {
  DiffGate gate;
  const std::optional<double> first = before.latency.gpu.typical(), last = after.latency.gpu.typical();
  const bool by_latency = first.value_or(0) > 0 && last.value_or(0) > 0;
  gate.measure = by_latency ? "gpu_latency" : "layer_sum";
  gate.before_ms = (by_latency ? first : before.total_ms).value_or(0);
  gate.after_ms = (by_latency ? last : after.total_ms).value_or(0);
  gate.noise_ms = by_latency ? std::max(latency_spread(before.latency), latency_spread(after.latency))
                             : std::max(layer_sum_spread(before), layer_sum_spread(after));
  return gate;
}

void apply_gate(Diff& diff, double percent) {
  DiffGate& gate = diff.gate;
  const double change = gate.after_ms - gate.before_ms;
  // The same times added in another order differ in their last bits.
  const bool above = change > gate.before_ms * (percent / 100 + 1e-9);
  gate.fail_above = percent;
  gate.tripped = above && change > gate.noise_ms;
  if (above && !gate.tripped) {
    diff.warnings.push_back(
        formatted("The slowdown of {} ms is above the limit but inside the runs' own spread of {} ms, so the "
                  "gate passes. Lock the GPU's clocks and measure for longer.",
                  format_ms(change), format_ms(gate.noise_ms)));
  }
}

}  // namespace layerscope
