#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "analyze/report/build_report.hpp"
#include "base/lists.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kMostPoints = 4'000;
constexpr std::size_t kListedOutliers = 1'000;
constexpr std::size_t kMostEnginesPlotted = 16;
// An outlier is five robust standard deviations over the median, and at least 5% over it.
constexpr double kOutlierDeviations = 5 * 1.4826;
constexpr double kOutlierShare = 0.05;

struct Samples {
  std::vector<std::int64_t> inferences;
  std::vector<double> ms;

  void add(std::int64_t inference, double time_ms) {
    inferences.push_back(inference);
    ms.push_back(time_ms);
  }
};

double outlier_threshold(const std::vector<double>& samples, double median) {
  std::vector<double> deviations;
  deviations.reserve(samples.size());
  for (const double ms : samples) deviations.push_back(std::abs(ms - median));
  const auto middle = deviations.begin() + (std::ssize(deviations) / 2);
  std::nth_element(deviations.begin(), middle, deviations.end());
  return median + std::max(kOutlierDeviations * *middle, kOutlierShare * median);
}

Histogram histogram_of(const std::vector<double>& samples, double least, double most) {
  const double bins = std::clamp(std::ceil(2 * std::sqrt(static_cast<double>(samples.size()))), 1.0, 60.0);
  const double width = most - least;
  const bool has_width = width > 0 && std::isnormal(width / bins);
  Histogram histogram{least, has_width ? width / bins : 0, {}, 0};
  histogram.counts.resize(has_width ? static_cast<std::size_t>(bins) : 1);
  for (const double ms : samples) {
    if (ms > most) {
      ++histogram.beyond;
    } else {
      const double bin = has_width ? std::clamp((ms - least) / histogram.bin_ms, 0.0, bins - 1) : 0;
      ++histogram.counts[static_cast<std::size_t>(bin)];
    }
  }
  return histogram;
}

// Real samples, never averages, so that every spike stays in the picture.
std::vector<std::size_t> extremes_of_stretches(const std::vector<double>& ms) {
  const std::size_t stretch = ms.size() <= kMostPoints ? 1 : (2 * ms.size() / kMostPoints) + 1;
  std::vector<std::size_t> places;
  for (std::size_t start = 0; start < ms.size(); start += stretch) {
    const double* first = &ms[start];
    const auto [least, most] = std::minmax_element(first, first + std::min(stretch, ms.size() - start));
    places.push_back(static_cast<std::size_t>(least - ms.data()));
    places.push_back(static_cast<std::size_t>(most - ms.data()));
  }
  return places;
}

LatencySeries series_of(std::string measure, const Samples& samples) {
  const std::vector<double>& ms = samples.ms;
  LatencySeries series;
  series.measure = std::move(measure);
  series.count = std::ssize(ms);
  series.spread = spread_of(ms);
  const double median = series.spread.median.value_or(0);
  series.outlier_above_ms = outlier_threshold(ms, median);

  std::vector<std::size_t> slow;
  for (std::size_t place = 0; place < ms.size(); ++place) {
    if (ms[place] > series.outlier_above_ms) slow.push_back(place);
  }
  series.outlier_count = std::ssize(slow);
  std::ranges::stable_sort(slow, [&](std::size_t a, std::size_t b) { return ms[a] > ms[b]; });
  slow.resize(std::min(slow.size(), kListedOutliers));
  for (const std::size_t place : slow) {
    series.outliers.push_back({samples.inferences[place], ms[place], ms[place] - median});
  }

  std::vector<std::size_t> drawn = extremes_of_stretches(ms);
  extend(drawn, slow);
  sort_unique(drawn);
  for (const std::size_t place : drawn) {
    series.inferences.push_back(samples.inferences[place]);
    series.ms.push_back(ms[place]);
  }

  // A few spikes must not squeeze all the rest into one bin.
  const double far = std::max(series.spread.p99.value_or(0), series.outlier_above_ms);
  series.histogram =
      histogram_of(ms, series.spread.min.value_or(0), std::min(series.spread.max.value_or(0), far));
  return series;
}

void add_series(std::vector<LatencySeries>& all, std::string measure, const Samples& samples) {
  if (!samples.ms.empty()) all.push_back(series_of(std::move(measure), samples));
}

Samples numbered_samples(const std::vector<double>& ms, std::size_t warm_up) {
  Samples samples;
  for (std::size_t place = warm_up; place < ms.size(); ++place)
    samples.add(static_cast<std::int64_t>(place), ms[place]);
  return samples;
}

// For each inference, the time in its layers. Its `work` also has the copies outside them.
std::vector<Nanoseconds> time_in_layers(const TraceSummary& trace) {
  std::vector<Nanoseconds> times(trace.inferences.size());
  const auto add = [&](const auto& events, const auto& layers, const auto& inferences) {
    for (std::size_t id = 0; id < layers.size(); ++id) {
      if (layers[id] != kNoId && inferences[id] != kNoId)
        times[inferences[id]] += events[id].end - events[id].start;
    }
  };
  add(trace.events->ops, trace.op_layers, trace.op_inferences);
  add(trace.events->ranges, trace.range_layers, trace.range_inferences);
  return times;
}

void add_engine_series(std::vector<LatencySeries>& all, const TraceSummary& trace, const EngineTiming& timing,
                       const std::vector<Nanoseconds>& in_layers) {
  struct Measures {
    Samples latency, gpu, layers;
  };
  std::map<std::uint32_t, Measures> by_gpu;
  std::size_t place = 0;
  for (std::int64_t id = 0; id < std::ssize(trace.inferences); ++id) {
    const Inference& inference = trace.inferences[id];
    if (!inference.reported || inference.engine != timing.engine) continue;
    Measures& own = by_gpu[inference.device];
    if (place < timing.latency_samples_ms.size()) own.latency.add(id, timing.latency_samples_ms[place++]);
    if (timing.gpu.mean) own.gpu.add(id, to_ms(inference.gpu_end - inference.gpu_start));
    own.layers.add(id, to_ms(in_layers[id]));
  }
  for (const auto& [gpu, own] : by_gpu) {
    const std::size_t first = all.size();
    add_series(all, "latency", own.latency);
    add_series(all, "gpu", own.gpu);
    add_series(all, "layers", own.layers);
    for (LatencySeries& series : std::span(all).subspan(first)) {
      series.engine = timing.engine;
      if (by_gpu.size() > 1) series.gpu = static_cast<int>(gpu);
    }
  }
}

}  // namespace

std::vector<LatencySeries> latency_series(const Profile& profile) {
  std::vector<LatencySeries> all;
  if (profile.trace && !profile.trace->inferences.empty()) {
    const std::vector<EngineTiming>& timings = profile.trace->timings;
    const std::vector<Nanoseconds> in_layers = time_in_layers(*profile.trace);
    for (std::size_t index = 0; index < std::min(timings.size(), kMostEnginesPlotted); ++index) {
      add_engine_series(all, *profile.trace, timings[index], in_layers);
    }
    if (profile.latency.includes_profiler) return all;  // the profile's own samples are then the trace's
  }
  add_series(all, "gpu", numbered_samples(profile.latency.gpu_samples_ms, profile.latency.warm_up_samples));
  add_series(all, "host", numbered_samples(profile.latency.host_samples_ms, profile.latency.warm_up_samples));
  return all;
}

}  // namespace layerscope
