#include <algorithm>
#include <map>
#include <tuple>

#include "analyze/load/load.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {
namespace {

constexpr double kLeastOverlappingShare = 0.1;  // of the inferences
constexpr std::size_t kLeastRunsEachWay = 3, kLeastForRate = 8, kMostSlowedLayers = 10;

bool is_steady(const Inference& one) { return one.complete && one.phase == PhaseKind::kSteady; }

std::ptrdiff_t window_at(const Trace& events, const Inference& one) {
  const auto is_earlier = [&](const Window& window) {
    return std::pair(window.process, window.start) <= std::pair(one.process, one.start);
  };
  return std::ranges::partition_point(events.windows, is_earlier) - events.windows.begin();
}

// The time to the first token is that of its inference. A later token's is the time since the one before it.
std::optional<Load> decoder_steps(const TraceSummary& trace) {
  std::map<DecoderPhase, std::vector<double>> times;
  std::map<std::pair<std::uint32_t, std::uint32_t>, const Inference*> latest;
  for (const Inference& one : trace.inferences) {
    if (!one.step) continue;
    const Inference* const earlier = std::exchange(latest[{one.process, one.thread}], &one);
    if (!is_steady(one)) continue;
    if (one.step == DecoderPhase::kPrefill) {
      times[*one.step].push_back(to_ms(one.end - one.start));
    } else if (earlier != nullptr && window_at(*trace.events, *earlier) == window_at(*trace.events, one)) {
      times[DecoderPhase::kDecode].push_back(to_ms(one.end - earlier->end));
    }
  }
  Load load{.includes_profiler = true};
  for (auto& [phase, own] : times) {
    const Spread spread = spread_of(std::move(own));
    if (spread.min > 0.0)
      load.points.push_back({.phase = phase,
                             .throughput = 1000 / spread.mean.value_or(1),
                             .p50_ms = spread.median,
                             .p99_ms = spread.p99});
  }
  return load.points.empty() ? std::nullopt : std::optional(load);
}

// The most steady inferences that one GPU ran at once, if a fair part of them ran beside another.
int streams_in(const TraceSummary& trace) {
  std::vector<std::tuple<std::uint32_t, std::uint32_t, Nanoseconds, int>>
      edges;  // each process numbers its own devices
  for (const Inference& one : trace.inferences) {
    if (is_steady(one) && one.gpu_end > one.gpu_start)
      edges.insert(edges.end(),
                   {{one.process, one.device, one.gpu_start, 1}, {one.process, one.device, one.gpu_end, -1}});
  }
  std::ranges::sort(edges);
  int open = 0, most = 0;
  double overlapping = 0;
  for (const auto& [process, device, time, step] : edges) {
    most = std::max(most, open += step);
    overlapping += step > 0 && open > 1 ? 1 : 0;
  }
  return 2 * overlapping >= kLeastOverlappingShare * static_cast<double>(edges.size()) ? most : 1;
}

// Over the stretches of time that `starts` has, each of which is unbroken.
std::optional<double> rate_over(std::map<std::ptrdiff_t, std::vector<Nanoseconds>> starts) {
  double count = 0, ms = 0;
  for (auto& [stretch, own] : starts) {
    if (own.size() < kLeastForRate) continue;
    const auto [first, last] = std::ranges::minmax(own);
    count += static_cast<double>(own.size() - 1);
    ms += to_ms(last - first);
  }
  return ms > 0 ? std::optional(1000 * count / ms) : std::nullopt;
}

// That of the recorder's rests is the program's own, as tracing slows every launch.
void add_rate(const TraceSummary& trace, Overlap& overlap) {
  std::vector<WatchedInference> watched = trace.events->watched;
  std::ranges::sort(watched, {}, &WatchedInference::start);
  std::map<std::ptrdiff_t, std::vector<Nanoseconds>> untraced, traced;
  std::ptrdiff_t rest = 0;
  for (const WatchedInference& one : watched) {
    rest += one.traced ? 1 : 0;
    if (!one.traced) untraced[rest].push_back(one.start);
  }
  for (const Inference& one : trace.inferences) {
    if (is_steady(one)) traced[window_at(*trace.events, one)].push_back(one.gpu_end);
  }
  overlap.per_second = rate_over(std::move(untraced));
  overlap.is_rate_traced = !overlap.per_second;
  if (overlap.is_rate_traced) overlap.per_second = rate_over(std::move(traced));
}

// For each op, whether it is a kernel that ran beside one of another inference. The ops are in order.
std::vector<bool> kernels_beside_others(const TraceSummary& trace) {
  const std::vector<GpuOp>& ops = trace.events->ops;
  std::vector<bool> is_beside(ops.size());
  std::vector<std::size_t> running;
  for (std::size_t id = 0; id < ops.size(); ++id) {
    if (ops[id].kind != GpuOpKind::kKernel || trace.op_inferences[id] == kNoId) continue;
    std::erase_if(running, [&](std::size_t other) { return ops[other].end <= ops[id].start; });
    for (const std::size_t other : running) {
      if (ops[other].process == ops[id].process && ops[other].device == ops[id].device &&
          trace.op_inferences[other] != trace.op_inferences[id])
        is_beside[id] = is_beside[other] = true;
    }
    constexpr std::size_t kMostAtOnce = 128;  // that any GPU runs
    if (running.size() < kMostAtOnce) running.push_back(id);
  }
  return is_beside;
}

void add_slowdown(const LayerList& profile, Overlap& overlap) {
  const TraceSummary& trace = *profile.trace;
  const std::vector<GpuOp>& ops = trace.events->ops;
  const std::vector<bool> is_beside = kernels_beside_others(trace);
  // A layer may launch one kernel at several sizes.
  std::map<std::tuple<std::int32_t, StringId, std::uint32_t>, std::array<std::vector<double>, 2>> times;
  double kernels = 0;
  for (std::size_t id = 0; id < ops.size(); ++id) {
    if (ops[id].kind != GpuOpKind::kKernel || trace.op_layers[id] == kNoId ||
        trace.op_inferences[id] == kNoId || !trace.inferences[trace.op_inferences[id]].reported)
      continue;
    times[{trace.op_layers[id], ops[id].name, ops[id].blocks}]
        .at(is_beside[id] ? 1 : 0)
        .push_back(to_ms(ops[id].end - ops[id].start));
    ++kernels;
    overlap.share += is_beside[id] ? 1 : 0;
  }
  overlap.share /= std::max(kernels, 1.0);
  double alone_ms = 0, beside_ms = 0;
  for (auto& [kernel, ways] : times) {
    if (std::min(ways[0].size(), ways[1].size()) < kLeastRunsEachWay) continue;
    const std::int32_t layer = std::get<0>(kernel);
    const auto inferences =
        std::max<std::int64_t>(1, profile.engines[profile.layers[layer].engine].iterations.value_or(1));
    const double calls =
        static_cast<double>(ways[0].size() + ways[1].size()) / static_cast<double>(inferences);
    const double alone = calls * spread_of(ways[0]).median.value_or(0),
                 beside = calls * spread_of(ways[1]).median.value_or(0);
    if (overlap.layers.empty() || overlap.layers.back().layer != layer) overlap.layers.push_back({layer});
    overlap.layers.back().alone_ms += alone;
    overlap.layers.back().beside_ms += beside;
    alone_ms += alone;
    beside_ms += beside;
  }
  if (alone_ms > 0) overlap.slowdown = beside_ms / alone_ms;
  const auto rise = [](const Overlap::Slowed& one) { return one.beside_ms - one.alone_ms; };
  std::erase_if(overlap.layers, [&](const Overlap::Slowed& one) { return rise(one) <= 0; });
  std::ranges::stable_sort(overlap.layers, std::greater{}, rise);
  overlap.layers.resize(std::min(overlap.layers.size(), kMostSlowedLayers));
}

}  // namespace

void add_load_in_trace(LayerList& profile) {
  TraceSummary& trace = *profile.trace;
  if (!trace.events || trace.events->coarse_starts || trace.phase != PhaseKind::kSteady) return;
  if (!profile.load) profile.load = decoder_steps(trace);
  const int streams = streams_in(trace);
  if (streams < 2) return;
  Overlap& overlap = trace.overlap.emplace(Overlap{.streams = streams});
  add_rate(trace, overlap);
  add_slowdown(profile, overlap);
  if (profile.engines.size() == 1 && !profile.latency.throughput_qps)
    profile.latency.throughput_qps = overlap.per_second;
}

}  // namespace layerscope
