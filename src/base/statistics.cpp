#include "base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace layerscope {

double change_between(double before, double after) {
  constexpr double kRounding = 1e-12;
  return std::abs(after - before) <= kRounding * std::max(std::abs(before), std::abs(after)) ? 0
                                                                                             : after - before;
}

Spread spread_of(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const std::size_t size = samples.size();
  const auto count = static_cast<double>(size);
  // Nearest rank, so that each percentile is a time that really occurred.
  const auto percentile = [&](std::size_t percent) { return samples[((size * percent + 99) / 100) - 1]; };
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  Spread spread;
  spread.mean = mean;
  spread.median = (samples[(size - 1) / 2] + samples[size / 2]) / 2;
  spread.min = samples.front();
  spread.max = samples.back();
  spread.p90 = percentile(90);
  spread.p95 = percentile(95);
  spread.p99 = percentile(99);
  if (size > 1) {
    double squares = 0;
    for (const double sample : samples) squares += (sample - mean) * (sample - mean);
    spread.stddev = std::sqrt(squares / (count - 1));
  }
  return spread;
}

}  // namespace layerscope
