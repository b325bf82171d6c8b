#include "analyze/frame/thread_use.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analyze/trace/merge.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

using Stretches = std::vector<std::pair<Nanoseconds, Nanoseconds>>;

constexpr std::array kThreadTimes{
    &ThreadTimes::wall,         &ThreadTimes::in_cuda,     &ThreadTimes::with_gpu,
    &ThreadTimes::in_engines,   &ThreadTimes::engine_wait, &ThreadTimes::asleep,
    &ThreadTimes::gpu,          &ThreadTimes::kernels,     &ThreadTimes::launches,
    &ThreadTimes::python_calls, &ThreadTimes::python_loops};

// The parts of the calls in which one of the engines was running on the GPU.
Stretches waits_for_engines(std::span<const BlockingCall> blocking, std::span<const EngineCall> calls) {
  Stretches running, waits;
  for (const EngineCall& call : calls) {
    if (call.run != nullptr) running.emplace_back(call.end, call.run->inference.gpu_end);
  }
  auto next = running.begin();
  Nanoseconds busy_until = 0;
  for (const BlockingCall& call : blocking) {
    for (; next != running.end() && next->first <= call.start; ++next)
      busy_until = std::max(busy_until, next->second);
    if (busy_until > call.start) waits.emplace_back(call.start, std::min(call.end, busy_until));
  }
  return waits;
}

}  // namespace

ThreadTimes& ThreadTimes::operator+=(const ThreadTimes& other) {
  for (const auto member : kThreadTimes) this->*member += other.*member;
  return *this;
}

ThreadTimes ThreadTimes::scaled(double factor) const {
  ThreadTimes result = *this;
  for (const auto member : kThreadTimes) result.*member *= factor;
  return result;
}

ThreadUse::ThreadUse(const LaunchTimeline& timeline, ThreadId thread, std::span<const EngineCall> calls,
                     std::vector<OpId> ops, const std::vector<bool>& in_engine) {
  for (const EngineCall& call : calls) in_engines_.add(call.start, call.end);
  find_blocking_calls(timeline, thread, ops);
  Stretches with_gpu;
  for (const EngineCall& call : calls) with_gpu.emplace_back(call.start, call.end);
  for (const BlockingCall& call : blocking_calls) with_gpu.emplace_back(call.start, call.end);
  with_gpu_ = TimeSet(std::move(with_gpu));
  engine_waits_ = TimeSet(waits_for_engines(blocking_calls, calls));
  Stretches loops;
  for (const PythonLoop& loop : events_of(timeline.trace.host.python_loops, thread))
    loops.emplace_back(loop.start, loop.end);
  python_loops_ = TimeSet(std::move(loops));
  find_sleep(events_of(timeline.trace.host.cpu_marks, thread));

  std::ranges::stable_sort(ops, {}, [&](OpId id) { return timeline.launches[id].time; });
  Launched sums;
  for (const OpId id : ops) {
    const GpuOp& op = timeline.ops[id];
    sums.time = timeline.launches[id].time;
    launched_.push_back(sums);
    sums.gpu += to_ms(op.end - op.start);
    sums.kernels += is_compute(op) ? to_ms(op.end - op.start) : 0;
    sums.launches += is_compute(op) && !in_engine[id] ? 1 : 0;
  }
  sums.time = INT64_MAX;
  launched_.push_back(sums);
}

void ThreadUse::find_blocking_calls(const LaunchTimeline& timeline, ThreadId thread,
                                    std::span<const OpId> ops) {
  using Kind = BlockingCall::Kind;
  std::unordered_map<Nanoseconds, GpuOpKind> transfers;  // by their calls' start
  for (const OpId id : ops) {
    if (is_transfer(timeline.ops[id])) transfers[timeline.launches[id].time] = timeline.ops[id].kind;
  }
  const auto direction_of = [&](const ApiCall& call) {
    if (const auto op = transfers.find(call.start); op != transfers.end())
      return op->second == GpuOpKind::kCopyToDevice ? Kind::kCopyIn : Kind::kCopyOut;
    const std::string& name = timeline.trace.strings[call.name];
    return contains(name, "HtoD") ? Kind::kCopyIn : contains(name, "DtoH") ? Kind::kCopyOut : Kind::kCopy;
  };
  std::vector<BlockingCall> all;
  for (const auto* list : {&timeline.trace.calls, &timeline.trace.host.rest_calls}) {
    for (const ApiCall& call : events_of(*list, thread)) {
      const CallKind& kind = timeline.call_kinds[call.name];
      if (kind.synchronises || kind.copies)
        all.push_back({call.start, call.end, kind.copies ? direction_of(call) : Kind::kWait});
    }
  }
  std::ranges::stable_sort(all, {}, &BlockingCall::start);
  for (const BlockingCall& call : all) {
    in_cuda_.add(call.start, call.end);
    // A call of the runtime may have the driver's inside it.
    const bool is_apart = blocking_calls.empty() || call.start >= blocking_calls.back().end;
    if (is_apart && in_engines_.within(call.start, call.end) == 0) blocking_calls.push_back(call);
  }
}

void ThreadUse::find_sleep(std::span<const CpuMark> marks) {
  // Under a sandbox such as gVisor this clock moves in ticks of 10 ms, which says nothing of a stage.
  constexpr Nanoseconds kTolerance = 1'000'000;
  double asleep = 0;
  std::size_t jumps = 0;
  for (std::size_t at = 0; at < marks.size(); ++at) {
    const CpuMark &before = marks[at - (at > 0 ? 1 : 0)], &mark = marks[at];
    const Nanoseconds passed = mark.time - before.time, used = mark.used - before.used;
    jumps += used > passed + kTolerance ? 1 : 0;
    asleep +=
        to_ms(std::clamp<Nanoseconds>(passed - used, 0, passed - in_cuda_.within(before.time, mark.time)));
    // A wait for the GPU may spin or sleep, and is counted apart in either case.
    if (2 * in_cuda_.within(before.time, mark.time) > passed && at > 0) asleep = marks_.back().asleep;
    marks_.push_back({mark.time, asleep});
  }
  constexpr std::size_t kMarksToAJump = 200;  // one may come of the thread's being stopped between two clocks
  if (jumps * kMarksToAJump > marks.size()) marks_.clear();
}

double ThreadUse::asleep_until(Nanoseconds time) const {
  const auto later = std::ranges::upper_bound(marks_, time, {}, &Mark::time);
  if (later == marks_.begin()) return 0;
  const Mark& before = *std::prev(later);
  if (later == marks_.end()) return before.asleep;
  return before.asleep +
         ((later->asleep - before.asleep) * to_ms(time - before.time) / to_ms(later->time - before.time));
}

ThreadTimes ThreadUse::times(Nanoseconds start, Nanoseconds end) const {
  const Launched& from = *std::ranges::lower_bound(launched_, start, {}, &Launched::time);
  const Launched& until = *std::ranges::lower_bound(launched_, end, {}, &Launched::time);
  ThreadTimes times{.wall = to_ms(end - start),
                    .in_cuda = to_ms(in_cuda_.within(start, end)),
                    .with_gpu = to_ms(with_gpu_.within(start, end)),
                    .in_engines = to_ms(in_engines_.within(start, end)),
                    .engine_wait = to_ms(engine_waits_.within(start, end)),
                    .gpu = until.gpu - from.gpu,
                    .kernels = until.kernels - from.kernels,
                    .launches = until.launches - from.launches};
  times.asleep = std::clamp(asleep_until(end) - asleep_until(start), 0.0, times.wall - times.in_cuda);
  times.python_loops = std::max(0.0, to_ms(python_loops_.within(start, end)) - times.with_gpu - times.asleep);
  return times;
}

}  // namespace layerscope
