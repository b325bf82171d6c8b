#include "model/frame.hpp"

#include <algorithm>
#include <map>

namespace layerscope {

double Stage::awake_ms() const {
  return cpu_ms.value_or(std::max(0.0, mean_ms - std::max(wait_ms.value_or(0), idle_ms)));
}

double Stage::own_ms() const {
  const double awake = mean_ms - idle_ms;
  return (kind == StageKind::kEngine ? std::max(awake, gpu_ms.value_or(0)) : awake - engine_wait_ms) /
         threads;
}

double Frame::mean_ms() const {
  double sum = 0;
  for (const Stage& stage : stages) sum += stage.lane == 0 ? stage.mean_ms : 0;
  return sum;
}

double Frame::busiest_lane_ms(int except) const {
  std::map<int, double> lanes;
  double most = 0;
  for (const Stage& stage : stages) {
    if (stage.lane != except)
      most = std::max(most, lanes[stage.lane] += (stage.mean_ms - stage.idle_ms) / stage.threads);
  }
  return most;
}

const Stage& Frame::slowest() const { return *std::ranges::max_element(stages, {}, &Stage::own_ms); }

std::optional<double> Frame::rate() const {
  const bool is_known = turn_ms() > 0 && (period_ms || !is_pipeline);
  return is_known ? std::optional(1000 / turn_ms()) : std::nullopt;
}

std::optional<double> Frame::rate_without_engines() const {
  constexpr double kNearlyAll = 0.99;
  if (!rate() || !engine_ms || *engine_ms > kNearlyAll * turn_ms()) return std::nullopt;
  return 1000 / (turn_ms() - *engine_ms);
}

}  // namespace layerscope
