#include "analyze/trace/ledger.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace layerscope {
namespace {

constexpr std::array kLedgerParts{&Ledger::kernels_ms,    &Ledger::copies_ms, &Ledger::operators_ms,
                                  &Ledger::other_work_ms, &Ledger::launch_ms, &Ledger::gaps_ms,
                                  &Ledger::sync_ms,       &Ledger::host_ms};

}  // namespace

LedgerBuilder::LedgerBuilder(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                             const std::vector<Phase>& phases)
    : idle_before(timeline.ops.size()),
      timeline_(timeline),
      runs_(runs),
      run_waits_(runs.size()),
      begins_(runs.size()),
      next_begins_(runs.size(), -1) {
  // Device numbers are each process's own, so one process's work is not known to hold up another's.
  for (const GpuOp& op : timeline.ops) busy_[{op.process, op.device}].add(op.start, op.end);
  // With these added, what is not idle but no GPU work is the CPU's.
  std::vector<std::pair<Nanoseconds, Nanoseconds>> spans;
  for (const Range& range : timeline.trace.ranges) {
    if (timeline.is_cpu_operator(range)) spans.emplace_back(range.start, range.end);
  }
  for (std::size_t id = 0, on_cpu = spans.size(); on_cpu > 0 && id < timeline.ops.size(); ++id)
    spans.emplace_back(timeline.ops[id].start, timeline.ops[id].end);
  busy_or_on_cpu_ = TimeSet(std::move(spans));
  for (const ApiCall& call : timeline.trace.calls) {
    const CallKind& kind = timeline.call_kinds[call.name];
    if (!kind.synchronises && !kind.blocking_copy) continue;
    auto& waits = waits_[{call.process, call.thread}];
    if (waits.empty() || call.start >= waits.back().second) waits.emplace_back(call.start, call.end);
  }

  const auto phase_at = [&](Nanoseconds time) {
    return std::ranges::partition_point(phases, [&](const Phase& phase) { return phase.end < time; });
  };
  std::map<std::tuple<std::int32_t, std::uint32_t, std::uint32_t, std::uint32_t>, std::size_t> latest;
  for (std::size_t id = 0; id < runs.size(); ++id) {
    const Inference& own = runs[id].inference;
    begins_[id] = own.start;
    const std::uint32_t stream = timeline.launches[runs[id].kernels.front()].stream;
    const auto [entry, is_first] = latest.try_emplace({own.engine, own.process, own.device, stream}, id);
    if (is_first) continue;
    const std::size_t previous = std::exchange(entry->second, id);
    const Inference& before = runs[previous].inference;
    begins_[id] = std::max(own.start, std::min(before.end, own.gpu_start));
    const bool unbroken =
        before.phase == own.phase && phase_at(before.end) == phase_at(own.end) &&
        timeline.window_of(runs[previous].kernels.front()) == timeline.window_of(runs[id].kernels.front());
    if (unbroken) next_begins_[previous] = begins_[id];
  }
}

Nanoseconds LedgerBuilder::latency_of(const Run& run) const {
  const Nanoseconds begin = begin_of(run);
  std::vector<OpId> early;
  for_each_op(run, [&](OpId id) {
    if (timeline_.ops[id].start < begin) early.push_back(id);
  });
  std::ranges::sort(early);
  TimeSet done;
  for (const OpId id : early) done.add(timeline_.ops[id].start, timeline_.ops[id].end);
  return run.inference.end - begin + done.within(0, begin);
}

Nanoseconds LedgerBuilder::idle_in(const TimeSet& busy, Nanoseconds start, Nanoseconds end) const {
  return end - start - std::max(busy.within(start, end), busy_or_on_cpu_.within(start, end));
}

// This uses running sums, since many other engines' waits may lie between two inferences of one.
Nanoseconds LedgerBuilder::idle_while_waiting(const Inference& inference, Nanoseconds start,
                                              Nanoseconds end) {
  const TimeSet& busy = busy_[{inference.process, inference.device}];
  const auto& waits = waits_[{inference.process, inference.thread}];
  std::vector<Nanoseconds>& sums = idle_in_waits_[{{inference.process, inference.thread}, inference.device}];
  if (sums.empty()) {
    sums.push_back(0);
    for (const auto& [from, to] : waits) sums.push_back(sums.back() + idle_in(busy, from, to));
  }
  const auto until = [&](Nanoseconds time) {
    const auto wait =
        std::ranges::partition_point(waits, [&](const auto& one) { return one.second <= time; });
    const bool is_inside = wait != waits.end() && wait->first < time;
    return sums[static_cast<std::size_t>(wait - waits.begin())] +
           (is_inside ? idle_in(busy, wait->first, time) : 0);
  };
  return until(end) - until(start);
}

Nanoseconds LedgerBuilder::charge_idle(const Run& run, Nanoseconds start, Nanoseconds end, Ledger& ledger,
                                       double Ledger::* rest) {
  if (end <= start) return 0;
  const TimeSet& busy = busy_[{run.inference.process, run.inference.device}];
  const Nanoseconds idle = idle_in(busy, start, end);
  const Nanoseconds other_work = busy.within(start, end);
  // With its work already queued, the GPU is not idle because the host waits.
  const Nanoseconds waiting = rest == &Ledger::gaps_ms ? 0 : idle_while_waiting(run.inference, start, end);
  ledger.other_work_ms += to_ms(other_work);
  ledger.operators_ms += to_ms(end - start - idle - other_work);
  ledger.sync_ms += to_ms(waiting);
  ledger.*rest += to_ms(idle - waiting);
  return idle;
}

void LedgerBuilder::account_inside(const Run& run, Ledger& ledger) {
  std::vector<OpId> ops;
  for_each_op(run, [&](OpId id) { ops.push_back(id); });
  std::ranges::sort(ops);  // and so by their start

  Nanoseconds busy_until = begin_of(run);
  Nanoseconds computing_until = busy_until;
  Nanoseconds busy = 0;
  Nanoseconds computing = 0;
  const auto extend = [](const GpuOp& op, Nanoseconds& until, Nanoseconds& total) {
    total += std::max<Nanoseconds>(op.end - std::max(op.start, until), 0);
    until = std::max(until, op.end);
  };
  for (const OpId id : ops) {
    const GpuOp& op = timeline_.ops[id];
    if (op.start > busy_until) {
      const std::int32_t call = timeline_.launches[id].call;
      const Nanoseconds launched =
          call == kNoId ? busy_until : std::clamp(timeline_.call(call).end, busy_until, op.start);
      idle_before[id] = charge_idle(run, busy_until, launched, ledger, &Ledger::launch_ms) +
                        charge_idle(run, launched, op.start, ledger, &Ledger::gaps_ms);
    }
    extend(op, busy_until, busy);
    if (is_compute(op)) extend(op, computing_until, computing);
  }
  charge_idle(run, busy_until, run.inference.end, ledger, &Ledger::gaps_ms);
  (timeline_.on_host ? ledger.operators_ms : ledger.kernels_ms) += to_ms(computing);
  ledger.copies_ms += to_ms(busy - computing);
}

Ledger LedgerBuilder::ledger_of(std::span<const Run* const> runs) {
  Ledger inside;
  Ledger between;
  double followed = 0;
  for (const Run* run : runs) {
    Ledger own;
    account_inside(*run, own);
    run_waits_[index_of(*run)] = {own.launch_ms + own.gaps_ms + own.sync_ms, own.other_work_ms};
    for (double Ledger::* part : kLedgerParts) inside.*part += own.*part;
    const Nanoseconds next = next_begins_[index_of(*run)];
    if (next < 0) continue;
    charge_idle(*run, run->inference.end, next, between, &Ledger::host_ms);
    ++followed;
  }
  // The last inference has no time after it, so the two means are over different counts.
  Ledger mean;
  for (double Ledger::* part : kLedgerParts) {
    mean.*part = inside.*part / static_cast<double>(runs.size()) + between.*part / std::max(followed, 1.0);
    mean.wall_ms += mean.*part;
  }
  return mean;
}

}  // namespace layerscope
