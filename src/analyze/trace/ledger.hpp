#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analyze/trace/run.hpp"
#include "analyze/trace/time_set.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {

// Accounts for every instant of an inference's wall time, once.
class LedgerBuilder {
 public:
  LedgerBuilder(const LaunchTimeline& timeline, const std::vector<Run>& runs,
                const std::vector<Phase>& phases);

  // The mean over `runs`. Also sets `idle_before` for their work.
  Ledger ledger_of(std::span<const Run* const> runs);
  // When the run had the GPU to itself: its start, unless it then queued behind the one before.
  [[nodiscard]] Nanoseconds begin_of(const Run& run) const { return begins_[index_of(run)]; }

  // From then to its end, plus the work that it got done while queued, such as the copy of its input. So with
  // inferences in a pipeline this is trtexec's latency, and not the period.
  [[nodiscard]] Nanoseconds latency_of(const Run& run) const;

  // The time inside one of those runs in which none of its own work ran.
  struct Waits {
    double idle_ms = 0, other_work_ms = 0;
  };
  [[nodiscard]] Waits waits_of(const Run& run) const { return run_waits_[index_of(run)]; }

  std::vector<Nanoseconds> idle_before;  // for each op: how long the GPU had stood idle inside its inference

 private:
  using Place = std::pair<std::uint32_t, std::uint32_t>;

  [[nodiscard]] std::size_t index_of(const Run& run) const {
    return static_cast<std::size_t>(&run - runs_.data());
  }
  void account_inside(const Run& run, Ledger& ledger);
  [[nodiscard]] Nanoseconds idle_in(const TimeSet& busy, Nanoseconds start, Nanoseconds end) const;
  Nanoseconds idle_while_waiting(const Inference& inference, Nanoseconds start, Nanoseconds end);
  // Charges [start, end) to other work, synchronisation and `rest`, and returns the last two's share.
  Nanoseconds charge_idle(const Run& run, Nanoseconds start, Nanoseconds end, Ledger& ledger,
                          double Ledger::* rest);

  const LaunchTimeline& timeline_;
  const std::vector<Run>& runs_;
  std::map<Place, TimeSet> busy_;                                                      // by GPU
  std::map<Place, std::vector<std::pair<Nanoseconds, Nanoseconds>>> waits_;            // by thread
  std::map<std::pair<Place, std::uint32_t>, std::vector<Nanoseconds>> idle_in_waits_;  // by thread and GPU
  TimeSet busy_or_on_cpu_;  // empty unless operators ran on the CPU
  std::vector<Waits> run_waits_;
  std::vector<Nanoseconds> begins_;
  std::vector<Nanoseconds> next_begins_;  // of the next inference in its stream; -1 if that is not known
};

}  // namespace layerscope
