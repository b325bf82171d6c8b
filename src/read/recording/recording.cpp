// Reads what `layerscope record` wrote for one process.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "model/trace.hpp"
#include "read/format.hpp"
#include "read/recording/record_stream.hpp"
#include "read/recording/recorded_gpus.hpp"
#include "read/recording/recorded_windows.hpp"
#include "read/trace/names.hpp"
#include "tensorrt/hosts.hpp"

namespace layerscope {
namespace {

class RecordingReader {
 public:
  RecordingReader(const Input& input, Evidence& evidence)
      : input_(input), records_(input), evidence_(evidence), trace_(*evidence.trace), log_(&logs_[0]) {}

  void read() {
    for (std::size_t count = 0; records_.next(); ++count) {
      if (count > limits::kEvents) {
        input_.fail("", formatted("it has more than {} records", format_count(limits::kEvents)),
                    "Record less, with --duration or --sample");
      }
      add_record();
    }
    close_ranges();
    settle_windows();
    add_warnings();
    evidence_.run.gpu = gpus_.facts(trace_.ops);
    evidence_.run.method = TimingMethod::kCupti;
  }

 private:
  struct Log {
    std::uint32_t thread = 0;
    std::vector<StringId> strings{0};
    std::map<StringId, std::vector<std::size_t>> open_ranges;  // by domain
  };
  using Renamed = std::unordered_map<StringId, StringId>;

  template <typename... Records>
  void add_as_one_of() {
    // A type that is not listed is from a later Layerscope, and is skipped.
    (void)((records_.type() == Records::kType && (add(records_.fields<Records>()), true)) || ...);
  }

  void add_record() {
    namespace r = recording;
    add_as_one_of<r::Kernel, r::Call, r::Push, r::Pop, r::Copy, r::Memset, r::String, r::Thread,
                  r::RangeStart, r::RangeEnd, r::GraphNode, r::Switch, r::Device, r::DeviceState, r::Dropped,
                  r::Problem, r::End, r::Host, r::Inference, r::Untimed, r::Function, r::CpuTime, r::Watch,
                  r::PythonLoop>();
  }

  void add(const recording::Thread& record) {
    log_ = &logs_[record.log];
    log_->thread = record.thread;
  }

  void add(const recording::String& record) {
    if (record.id == 0 || record.id > log_->strings.size()) records_.damaged("a string is out of order");
    log_->strings.resize(record.id);
    log_->strings.push_back(trace_.strings.intern(records_.payload().substr(sizeof record)));
  }

  void add(const recording::Push& record) {
    log_->open_ranges[text(record.domain)].push_back(open_range(record, RangeKind::kNested));
  }

  void add(const recording::Pop& record) {
    std::vector<std::size_t>& open = log_->open_ranges[text(record.domain)];
    if (open.empty()) return;
    end_range(open.back(), time(record.time));
    open.pop_back();
  }

  void add(const recording::RangeStart& record) {
    free_marks_.push_back({record.id, time(record.time), open_range(record, RangeKind::kFree)});
  }
  void add(const recording::RangeEnd& record) {
    free_marks_.push_back({record.id, time(record.time), kEnds});
  }

  void add(const recording::Call& record) {
    trace_.calls.push_back({.start = time(record.start),
                            .end = end_time(record.start, record.end),
                            .correlation = record.correlation,
                            .process = records_.process(),
                            .thread = log_->thread,
                            .name = renamed(call_names_, text(record.name), unversioned_call)});
  }

  void add(const recording::Kernel& record) {
    GpuOp& op = add_op(record.work, GpuOpKind::kKernel);
    op.name = renamed(kernel_names_, text(record.work.name), demangled);
    if (records_.payload().size() < sizeof(recording::KernelWithGrid)) return;
    const auto grid = records_.fields<recording::KernelWithGrid>();
    op.blocks = blocks_in_grid(grid.x, grid.y, grid.z);
  }

  void add(const recording::Copy& record) {
    GpuOpKind kind = GpuOpKind::kCopyOnDevice;
    if (record.direction == recording::Direction::kToDevice) kind = GpuOpKind::kCopyToDevice;
    if (record.direction == recording::Direction::kToHost) kind = GpuOpKind::kCopyToHost;
    GpuOp& op = add_op(record.work, kind);
    op.bytes = record.bytes;
    op.pageable = record.pageable != 0;
  }

  void add(const recording::Memset& record) { add_op(record.work, GpuOpKind::kMemset).bytes = record.bytes; }

  void add(const recording::Untimed& record) { untimed_.push_back(record.correlation); }

  // A clone is announced twice: as new, then as a clone.
  void add(const recording::GraphNode& record) {
    const auto [entry, is_new] = graph_nodes_.try_emplace(record.id, trace_.graph_nodes.size());
    if (is_new) {
      trace_.graph_nodes.push_back({.time = time(record.time),
                                    .id = record.id,
                                    .process = records_.process(),
                                    .thread = log_->thread});
    }
    if (record.original != 0) trace_.graph_nodes[entry->second].original = record.original;
  }

  void add(const recording::Switch& record) {
    const Nanoseconds at = time(record.time);
    if (!trace_.windows.empty() && at < trace_.windows.back().end) records_.damaged("time runs backwards");
    const bool on = record.on != 0;
    if (on && !on_) trace_.windows.push_back({.start = at, .end = at, .process = records_.process()});
    if (!on && on_) trace_.windows.back().end = at;
    on_ = on;
    paused_ = paused_ || !on;
  }

  void add(const recording::Inference& record) {
    const Nanoseconds start = time(record.start);
    trace_.watched.push_back({.start = start,
                              .end = end_time(record.start, record.launched),
                              .latency = record.awaited == 0
                                             ? std::nullopt
                                             : std::optional(end_time(record.start, record.awaited) - start),
                              .sequence = record.sequence,
                              .process = records_.process(),
                              .thread = log_->thread,
                              .traced = record.traced != 0});
  }

  void add(const recording::Function& record) {
    trace_.host.functions.push_back({.start = time(record.start),
                                     .end = end_time(record.start, record.end),
                                     .calls = std::min<std::uint64_t>(record.calls, UINT32_MAX),
                                     .process = records_.process(),
                                     .thread = log_->thread,
                                     .name = text(record.name),
                                     .file = text(record.file),
                                     .line = record.line,
                                     .caller_line = record.caller_line});
  }

  void add(const recording::CpuTime& record) {
    trace_.host.cpu_marks.push_back(
        {time(record.time), checked(record.used), records_.process(), log_->thread});
  }

  void add(const recording::PythonLoop& record) {
    trace_.host.python_loops.push_back(
        {time(record.start), end_time(record.start, record.end), records_.process(), log_->thread});
  }

  void add(const recording::Watch& record) {
    if (record.what != recording::Watched::kHost && record.what != recording::Watched::kPython) return;
    std::vector<Window>& windows =
        record.what == recording::Watched::kHost ? trace_.host.rest_windows : trace_.host.python_windows;
    const Nanoseconds at = time(record.time);
    const bool is_open = !windows.empty() && windows.back().end == kLatest;
    if (!windows.empty() && at < (is_open ? windows.back().start : windows.back().end))
      records_.damaged("time runs backwards");
    if (record.on != 0 && !is_open) windows.push_back({at, kLatest, records_.process()});
    if (record.on == 0 && is_open) windows.back().end = at;
  }

  void add(const recording::Device& record) { gpus_.add(record, trace_.strings[text(record.name)]); }
  void add(const recording::DeviceState& record) { gpus_.add(record); }
  void add(const recording::Dropped& record) {
    dropped_ += static_cast<std::int64_t>(std::min<std::uint64_t>(record.count, UINT32_MAX));
  }
  void add(const recording::Problem& record) { problem_ = trace_.strings[text(record.message)]; }
  void add(const recording::Host& record) {
    evidence_.run.host = tensorrt::host_of_program(trace_.strings[text(record.name)]);
  }
  void add(const recording::End& record) {
    time(record.time);
    ended_ = true;
  }

  StringId text(recording::Text id) const {
    if (id >= log_->strings.size()) records_.damaged("a record names a string that is not there");
    return log_->strings[id];
  }

  template <typename Rename>
  StringId renamed(Renamed& known, StringId name, Rename rename) {
    const auto [entry, is_new] = known.try_emplace(name, 0);
    if (is_new) entry->second = trace_.strings.intern(rename(trace_.strings[name]));
    return entry->second;
  }

  [[nodiscard]] Nanoseconds checked(recording::Time value) const {
    if (value < 0 || value > kLatest) records_.damaged("a time is out of range");
    return value;
  }

  Nanoseconds time(recording::Time value) {
    last_time_ = std::max(last_time_, checked(value));
    return value;
  }

  Nanoseconds end_time(recording::Time start, recording::Time end) {
    if (end < start) records_.damaged("something ends before it starts");
    return time(end);
  }

  GpuOp& add_op(const recording::GpuWork& work, GpuOpKind kind) {
    GpuOp& op = trace_.ops.emplace_back();
    op.start = time(work.start);
    op.end = end_time(work.start, work.end);
    op.graph_node = work.graph_node;
    op.correlation = work.correlation;
    op.process = records_.process();
    op.device = work.device;
    op.stream = work.stream;
    op.kind = kind;
    return op;
  }

  template <typename Record>
  std::size_t open_range(const Record& record, RangeKind kind) {
    trace_.ranges.push_back({.start = time(record.time),
                             .end = kStillOpen,
                             .process = records_.process(),
                             .thread = log_->thread,
                             .name = text(record.name),
                             .domain = text(record.domain),
                             .kind = kind});
    return trace_.ranges.size() - 1;
  }

  void end_range(std::size_t index, Nanoseconds end) {
    trace_.ranges[index].end = std::max(end, trace_.ranges[index].start);
  }

  // A range that never ended outlasts the last window, which marks it as incomplete.
  void close_ranges() {
    // Ids recur: release 0.1.0 counted them apart for each way of starting a range.
    std::ranges::sort(free_marks_);
    std::vector<const FreeMark*> open;
    for (const FreeMark& mark : free_marks_) {
      if (!open.empty() && open.back()->id != mark.id) open.clear();
      if (mark.range != kEnds) {
        open.push_back(&mark);
      } else if (!open.empty()) {
        end_range(open.back()->range, mark.time);
        open.pop_back();
      }
    }
    for (Range& range : trace_.ranges) {
      if (range.end == kStillOpen) range.end = last_time_ + 1;
    }
  }

  void settle_windows() {
    if (on_) trace_.windows.back().end = last_time_;
    if (!paused_ && ended_ && untimed_.empty()) {
      trace_.windows.clear();
      return;
    }
    std::ranges::sort(untimed_);
    // Records that were lost, or never written, leave launches without work too.
    if (dropped_ == 0) {
      const Nanoseconds until = ended_ ? last_time_ : complete_until(trace_, last_time_);
      windows_with_wrong_ids_ = drop_windows_with_wrong_ids(trace_, until, untimed_);
    }
    cut_overwritten_graph_launches(trace_);
    if (!ended_ && !trace_.windows.empty()) {
      Window& last = trace_.windows.back();
      last.end = std::max(last.start, complete_until(trace_, last.end));
    }
    untimed_in_windows_ = cut_out_untimed_launches(trace_, untimed_);
    if (!paused_) untimed_in_windows_ = std::ssize(untimed_);  // also work that no recorded call launched
    keep_work_of_windows(trace_);
  }

  void add_warnings() {
    const auto warn = [&](const std::string& what) {
      const std::uint32_t process = records_.process() & ((1U << recording::kProcessIdBits) - 1);
      evidence_.warnings.push_back(formatted("Process {} {}.", process, what));
    };
    if (!problem_.empty()) warn("was not recorded to its end: " + printable(problem_));
    if (!ended_) warn("was killed, is still running or could not write: the end of its recording is missing");
    if (dropped_ > 0) warn(formatted("dropped {}, so some times are too low", counted(dropped_, "record")));
    if (untimed_in_windows_ > 0) {
      warn(formatted("ran {} that CUPTI could not time. Their inferences are left out, if any other is whole",
                     counted(untimed_in_windows_, "GPU operation")));
    }
    if (windows_with_wrong_ids_ > 0) {
      warn(
          formatted("has {} left out, in which CUPTI gave graph launches wrong ids. Use CUPTI 13.1 Update 1 "
                    "or later, or record with --every-inference",
                    counted(windows_with_wrong_ids_, "later window")));
    }
    if (const std::int64_t lost = count_launches_without_work(trace_); lost > 0 && ended_ && dropped_ == 0) {
      warn(
          formatted("launched {} or {} of which CUPTI gave no record; another profiler in the program may "
                    "have taken over",
                    counted(lost, "kernel"), lost == 1 ? "graph" : "graphs"));
    }
  }

  // The start or the end of a range that need not nest.
  struct FreeMark {
    std::uint64_t id;
    Nanoseconds time;
    std::size_t range;  // the one that it starts

    auto operator<=>(const FreeMark&) const = default;
  };
  static constexpr std::size_t kEnds = SIZE_MAX;
  static constexpr Nanoseconds kStillOpen = -1;
  static constexpr Nanoseconds kLatest = Nanoseconds{1} << 59U;  // 18 years of uptime

  const Input& input_;
  RecordStream records_;
  Evidence& evidence_;
  Trace& trace_;
  std::map<std::uint32_t, Log> logs_;
  Log* log_;
  Renamed call_names_, kernel_names_;
  std::unordered_map<std::uint64_t, std::size_t> graph_nodes_;
  std::vector<FreeMark> free_marks_;
  RecordedGpus gpus_;
  Nanoseconds last_time_ = 0;
  std::vector<std::uint32_t> untimed_;  // correlation ids
  std::int64_t dropped_ = 0, untimed_in_windows_ = 0, windows_with_wrong_ids_ = 0;
  std::string problem_;
  bool on_ = false, paused_ = false, ended_ = false;
};

bool is_recording(const Input& input) {
  return input.head().starts_with(std::string_view(recording::kMagic.data(), recording::kMagic.size()));
}

void read_recording(const Input& input, const Options& /*options*/, Evidence& evidence) {
  evidence.trace = std::make_shared<Trace>();
  RecordingReader(input, evidence).read();
}

}  // namespace

const Format kRecording{"recording", is_recording, read_recording};

}  // namespace layerscope
