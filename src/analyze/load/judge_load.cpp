#include <algorithm>

#include "analyze/load/load.hpp"

namespace layerscope {
namespace {

constexpr double kAsFastShare = 0.99;
constexpr double kGrowingFactor = 1.1;  // over every lighter point
constexpr double kSaturatedShare = 0.8;

// How much work is under way at once.
double pressure_of(const LoadPoint& point) {
  return static_cast<double>(point.streams.value_or(1)) * static_cast<double>(point.batch.value_or(1)) *
         static_cast<double>(point.concurrency.value_or(1)) * point.rate.value_or(1);
}

double rate_of(const LoadPoint& point) { return point.items_per_second().value_or(0); }

// Under load a copy's time includes its wait for the others, so the link's use is from the fewest streams.
double copy_share_at(const Load& load, const LoadPoint& peak) {
  const LoadPoint* alone = &peak;
  for (const LoadPoint& point : load.points) {
    if (point.throughput && point.batch == peak.batch && point.streams < alone->streams) alone = &point;
  }
  if (alone->streams != 1) return 0;
  const double inferences = rate_of(peak) / static_cast<double>(peak.batch.value_or(1));
  return std::max(alone->copy_in_ms, alone->copy_out_ms).value_or(0) * inferences / 1000;
}

std::optional<Bottleneck> bottleneck_of(const Load& load, const LoadPoint& peak, const LoadPoint* lighter) {
  const bool could_grow = load.is_still_growing || lighter == nullptr;
  if (could_grow && std::ranges::any_of(load.points, &LoadPoint::lacks_memory)) return Bottleneck::kMemory;
  if (peak.concurrency || peak.rate) {
    if (!peak.model_share || load.is_still_growing) return std::nullopt;
    return *peak.model_share >= kSaturatedShare ? Bottleneck::kModel : Bottleneck::kOutsideModel;
  }
  if (copy_share_at(load, peak) >= kSaturatedShare) return Bottleneck::kCopies;
  if (peak.launch_share >= kSaturatedShare) return Bottleneck::kLaunches;
  const bool is_alone = std::ranges::count_if(load.points, rate_of) == 1;
  const bool keeps_pace =
      load.is_still_growing && lighter != nullptr &&
      rate_of(peak) / pressure_of(peak) >= kSaturatedShare * rate_of(*lighter) / pressure_of(*lighter);
  return is_alone || keeps_pace || !peak.launch_share ? std::nullopt : std::optional(Bottleneck::kGpu);
}

}  // namespace

std::optional<int> fastest_point(const Load& load, const std::function<bool(const LoadPoint&)>& counts) {
  double most = 0;
  for (const LoadPoint& point : load.points) most = std::max(most, counts(point) ? rate_of(point) : 0);
  std::optional<int> chosen;
  for (int id = 0; id < std::ssize(load.points) && most > 0; ++id) {
    const LoadPoint& point = load.points[id];
    if (!counts(point) || rate_of(point) < kAsFastShare * most) continue;
    if (!chosen || pressure_of(point) < pressure_of(load.points[*chosen])) chosen = id;
  }
  return chosen;
}

void judge_load(Load& load, bool uses_cuda_graph) {
  if (load.is_over_shapes()) return;
  load.best = fastest_point(load, [&](const LoadPoint& point) { return load.is_within_limit(point); });
  load.peak = fastest_point(load, [](const LoadPoint&) { return true; });
  if (!load.peak) return;
  const LoadPoint& peak = load.points[*load.peak];
  const auto lighter =
      fastest_point(load, [&](const LoadPoint& point) { return pressure_of(point) < pressure_of(peak); });
  const bool is_heaviest = std::ranges::none_of(load.points, [&](const LoadPoint& point) {
    return point.throughput && pressure_of(point) > pressure_of(peak);
  });
  load.is_still_growing =
      is_heaviest && lighter && rate_of(peak) >= kGrowingFactor * rate_of(load.points[*lighter]);
  load.bottleneck = bottleneck_of(load, peak, lighter ? &load.points[*lighter] : nullptr);
  load.settings = settings_for_hosts(load, uses_cuda_graph);
}

}  // namespace layerscope
