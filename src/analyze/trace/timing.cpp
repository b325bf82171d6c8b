#include "analyze/trace/timing.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>

#include "analyze/trace/layer_rows.hpp"
#include "analyze/trace/phases.hpp"
#include "tensorrt/stage_names.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kListed = 3;

class EngineTimer {
 public:
  EngineTimer(const LaunchTimeline& timeline, const LedgerBuilder& ledgers, std::span<const Run* const> runs,
              const std::vector<std::int32_t>& op_layers)
      : timeline_(timeline), ledgers_(ledgers), runs_(runs), op_layers_(op_layers) {}

  void add_latency(EngineTiming& timing, Latency& latency) const {
    std::vector<double> enqueue;
    for (const Run* run : runs_) {
      const Inference& inference = run->inference;
      latency.host_samples_ms.push_back(to_ms(ledgers_.latency_of(*run)));
      if (!timeline_.on_host)
        latency.gpu_samples_ms.push_back(to_ms(inference.gpu_end - inference.gpu_start));
      if (inference.enqueue_end > inference.start)
        enqueue.push_back(to_ms(inference.enqueue_end - inference.start));
    }
    timing.latency_samples_ms = latency.host_samples_ms;
    latency.host = timing.latency = spread_of(latency.host_samples_ms);
    latency.gpu = timing.gpu = spread_of(latency.gpu_samples_ms);
    latency.enqueue = timing.enqueue = spread_of(std::move(enqueue));
  }

  void add_copies(EngineTiming& timing, Latency& latency) const {
    const auto count = static_cast<double>(runs_.size());
    std::vector<double> to_device;
    std::vector<double> to_host;
    for (const Run* run : runs_) {
      to_device.emplace_back();
      to_host.emplace_back();
      for_each_op(*run, [&](OpId id) {
        const GpuOp& op = timeline_.ops[id];
        if (is_compute(op)) return;
        const auto add = [&](CopyCost& cost) {
          cost.calls += 1 / count;
          cost.bytes += static_cast<double>(op.bytes) / count;
          cost.mean_ms += to_ms(op.end - op.start) / count;
        };
        if (!is_transfer(op)) {
          if (op_layers_[id] == kNoId) add(timing.unattributed);
          return;
        }
        const bool inward = op.kind == GpuOpKind::kCopyToDevice;
        add(inward ? timing.to_device : timing.to_host);
        (inward ? to_device : to_host).back() += to_ms(op.end - op.start);
        const std::int32_t call = timeline_.launches[id].call;
        if (op.pageable) add(timing.pageable);
        if (call != kNoId && timeline_.call_kinds[timeline_.call(call).name].blocking_copy)
          add(timing.synchronous);
      });
    }
    if (timing.to_device.calls > 0) latency.h2d = spread_of(std::move(to_device));
    if (timing.to_host.calls > 0) latency.d2h = spread_of(std::move(to_host));
  }

  // Medians, so that one stall does not pass for a habit.
  void add_gaps(EngineTiming& timing) {
    LayerSamples samples(runs_.size());
    for (const Run* run : runs_) {
      for_each_gap(*run, [&](std::int32_t layer, OpId id) {
        samples.add(layer, *run, ledgers_.idle_before[id]);
        usual_gaps_.try_emplace(layer);
      });
    }
    std::vector<double> idle;
    for (const Run* run : runs_) {
      idle.emplace_back();
      const auto first = std::ranges::find(run->ops, run->kernels.front());
      std::for_each(first + 1, run->ops.end(),
                    [&](OpId id) { idle.back() += to_ms(ledgers_.idle_before[id]); });
      timing.launches += static_cast<double>(run->kernels.size()) / static_cast<double>(runs_.size());
    }
    timing.idle_between_kernels_ms = spread_of(std::move(idle)).median.value_or(0);
    timing.work_between = work_between();
    timing.first_layer = op_layers_[runs_.back()->kernels.front()];
    for (auto& [layer, usual] : usual_gaps_) {
      usual = samples.spread(layer).median.value_or(0);
      if (usual > 0) timing.gaps.push_back({.layer = layer, .median_ms = usual, .call = {}});
    }
    std::ranges::stable_sort(timing.gaps, [](auto& a, auto& b) { return a.median_ms > b.median_ms; });
    timing.gaps.resize(std::min(timing.gaps.size(), kListed));
    for (IdleGap& gap : timing.gaps) gap.call = call_during(gap);
  }

  void add_slowest(EngineTiming& timing, const Latency& latency, const std::vector<Layer>& layers,
                   const Run* first_run) {
    const std::vector<double>& times = latency.host_samples_ms;
    const double median = timing.latency.median.value_or(0);
    std::vector<std::size_t> order(times.size());
    std::iota(order.begin(), order.end(), 0);
    const auto listed = order.begin() + static_cast<std::ptrdiff_t>(times.size() < 3 ? 0 : kListed);
    std::partial_sort(order.begin(), listed, order.end(),
                      [&](auto a, auto b) { return std::pair(-times[a], a) < std::pair(-times[b], b); });
    std::vector<Parts> parts(runs_.size());
    std::transform(runs_.begin(), runs_.end(), parts.begin(), [&](const Run* run) { return parts_of(*run); });
    Parts usual{};
    for (std::size_t kind = 0; kind < usual.size(); ++kind) {
      std::vector<double> values(parts.size());
      std::transform(parts.begin(), parts.end(), values.begin(), [&](const Parts& own) { return own[kind]; });
      usual[kind] = spread_of(std::move(values)).median.value_or(0);
    }
    for (auto at = order.begin(); at != listed && times[*at] > median; ++at) {
      const Run& run = *runs_[*at];
      SlowInference slow{.inference = static_cast<std::int32_t>(&run - first_run),
                         .latency_ms = times[*at],
                         .excess_ms = times[*at] - median};
      for (std::size_t kind = 0; kind < usual.size(); ++kind) {
        const double excess = parts[*at][kind] - usual[kind];
        if (excess > slow.cause_ms)
          std::tie(slow.cause, slow.cause_ms) = std::pair(kPartCauses[kind], excess);
      }
      if (slow.cause == SlowCause::kKernels || slow.cause == SlowCause::kIdle) blame_layer(run, layers, slow);
      timing.slowest.push_back(slow);
    }
  }

 private:
  static constexpr std::array kPartCauses{SlowCause::kKernels, SlowCause::kCopies, SlowCause::kIdle,
                                          SlowCause::kOtherWork};
  using Parts = std::array<double, kPartCauses.size()>;

  [[nodiscard]] Parts parts_of(const Run& run) const {
    double in_layers = 0;
    double in_copies = 0;
    for_each_op(run, [&](OpId id) {
      (op_layers_[id] != kNoId ? in_layers : in_copies) +=
          to_ms(timeline_.ops[id].end - timeline_.ops[id].start);
    });
    const LedgerBuilder::Waits waits = ledgers_.waits_of(run);
    return {in_layers, in_copies, waits.idle_ms, waits.other_work_ms};
  }

  // Names one layer, or the gap before it, if that holds most of the cause.
  void blame_layer(const Run& run, const std::vector<Layer>& layers, SlowInference& slow) {
    const bool idle = slow.cause == SlowCause::kIdle;
    std::map<std::int32_t, double> times;
    if (idle) {
      for_each_gap(run,
                   [&](std::int32_t layer, OpId id) { times[layer] += to_ms(ledgers_.idle_before[id]); });
    } else {
      for_each_op(run, [&](OpId id) {
        if (op_layers_[id] != kNoId)
          times[op_layers_[id]] += to_ms(timeline_.ops[id].end - timeline_.ops[id].start);
      });
    }
    double most = slow.cause_ms / 2;
    for (const auto& [layer, ms] : times) {
      const double usual =
          idle ? usual_gaps_[layer] : layers[static_cast<std::size_t>(layer)].spread.median.value_or(0);
      if (ms - usual < most) continue;
      slow.cause = idle ? SlowCause::kGap : SlowCause::kLayer;
      slow.layer = layer;
      slow.cause_ms = most = ms - usual;
    }
    if (slow.cause != SlowCause::kGap) return;
    for_each_gap(run, [&](std::int32_t layer, OpId id) {
      if (layer != slow.layer || ledgers_.idle_before[id] <= slow.gap_end - slow.gap_start) return;
      slow.gap_end = timeline_.ops[id].start;
      slow.gap_start = slow.gap_end - ledgers_.idle_before[id];
    });
  }

  // Each piece of work that the GPU waited for, with its layer, or the next one if it has none.
  template <typename Visit>
  void for_each_gap(const Run& run, Visit visit) const {
    std::int32_t following = kNoId;
    std::for_each(run.ops.rbegin(), run.ops.rend(), [&](OpId id) {
      if (op_layers_[id] != kNoId) following = op_layers_[id];
      if (following != kNoId && ledgers_.idle_before[id] > 0) visit(following, id);
    });
  }

  // Between two runs from the middle. A thread that shows nothing there, or only a wait, may have no input.
  [[nodiscard]] std::string work_between() const {
    if (runs_.size() < 2) return {};
    const Inference& earlier = runs_[runs_.size() / 2 - 1]->inference;
    const Nanoseconds start = earlier.end, end = runs_[runs_.size() / 2]->inference.start;
    std::map<StringId, Nanoseconds> times;
    const auto add = [&](const auto& events) {
      const auto from = [&](Nanoseconds time) {
        return std::ranges::partition_point(events, [&](const auto& event) {
          return std::tuple(event.process, event.thread, event.start) <
                 std::tuple(earlier.process, earlier.thread, time);
        });
      };
      // Where thousands of engines take turns, all the others' work lies between.
      constexpr std::ptrdiff_t kEventsPerKernel = 256;
      const auto first = from(start), last = from(end);
      if (last - first > kEventsPerKernel * std::ssize(runs_) * std::ssize(runs_.back()->kernels)) return;
      for (auto event = first; event < last; ++event) {
        if (event->end <= end) times[event->name] += event->end - event->start;
      }
    };
    add(timeline_.trace.calls);
    add(timeline_.trace.ranges);
    const auto longest =
        std::ranges::max_element(times, [](const auto& a, const auto& b) { return a.second < b.second; });
    if (longest == times.end() || 2 * longest->second < end - start) return {};
    const std::string& name = timeline_.trace.strings[longest->first];
    const Activity activity = activity_named(name);
    return activity == Activity::kWaiting || activity == Activity::kInput ? "" : name;
  }

  // The call that fills at least half of that gap in a run from the middle.
  [[nodiscard]] std::string call_during(const IdleGap& gap) const {
    std::string name;
    for_each_gap(*runs_[runs_.size() / 2], [&](std::int32_t layer, OpId id) {
      const std::int32_t launch = timeline_.launches[id].call;
      if (layer != gap.layer || launch == kNoId) return;
      const Nanoseconds end = timeline_.ops[id].start;
      const Nanoseconds start = end - ledgers_.idle_before[id];
      for (std::int32_t at = launch; at >= 0; --at) {
        const ApiCall& call = timeline_.call(at);
        if (call.thread != timeline_.call(launch).thread || call.end < start) break;
        if (2 * to_ms(std::min(call.end, end) - std::max(call.start, start)) >= gap.median_ms)
          name = timeline_.trace.strings[call.name];
      }
    });
    return name;
  }

  const LaunchTimeline& timeline_;
  const LedgerBuilder& ledgers_;
  std::span<const Run* const> runs_;
  const std::vector<std::int32_t>& op_layers_;
  std::map<std::int32_t, double> usual_gaps_;
};

}  // namespace

EngineTiming time_engine(const LaunchTimeline& timeline, LedgerBuilder& ledgers,
                         std::span<const Run* const> runs, const Run* first_run,
                         const std::vector<Layer>& layers, const std::vector<std::int32_t>& op_layers,
                         Latency& latency) {
  const Run& last = *runs.back();
  EngineTiming timing;
  timing.engine = last.inference.engine;
  timing.evidence = "each inference is " + describe_bounds(timeline, last);
  timing.inferences = static_cast<std::int64_t>(runs.size());
  timing.graph = last.inference.graph;

  EngineTimer timer(timeline, ledgers, runs, op_layers);
  timer.add_copies(timing, latency);
  if (timeline.trace.coarse_starts) return timing;
  timing.ledger = ledgers.ledger_of(runs);
  timer.add_latency(timing, latency);
  timer.add_gaps(timing);
  timer.add_slowest(timing, latency, layers, first_run);
  return timing;
}

}  // namespace layerscope
