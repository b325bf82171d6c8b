#include "record/recorder.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>

#include "record/gpu_tracer.hpp"
#include "record/process.hpp"
#include "record/python_hook.hpp"

namespace layerscope::recording {
namespace {

// About this much is lost when the process is killed.
constexpr Time kFlushPeriod = 100 * kMillisecond;
// A program may exit from a signal handler that interrupted a hook, whose lock is then never released.
constexpr std::chrono::seconds kLongestWait{5};

void say_stopped(const char* reason) {
  dprintf(STDERR_FILENO, "layerscope: recording stopped in process %d: %s. The program carries on.\n",
          getpid(), reason);
}

}  // namespace

Recorder::Recorder(std::string folder, const Schedule& schedule)
    : schedule_(schedule), own_log_(new_log()), file_(std::move(folder)) {
  const Time start = now();
  if (start >= schedule_.end) {
    alive_ = running_ = false;
    return;
  }
  if (schedule_.at(start).on) on_since_ = start;
  ThreadLog::Writer(*own_log_).add(Switch{start, is_on() ? 1U : 0U, 0});
  if (!start_thread("layerscope", [this] { run(); })) {
    alive_ = running_ = false;
    say_stopped("it cannot start a thread");
  }
}

std::shared_ptr<ThreadLog> Recorder::new_log() {
  const auto thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  const std::lock_guard lock(logs_mutex_);
  return logs_.emplace_back(std::make_shared<ThreadLog>(++logs_made_, thread));
}

void Recorder::attach_to_cuda() {
  std::string problem;
  {
    const std::lock_guard lock(step_mutex_);
    if (!is_alive() || gpu() != nullptr) return;
    if (schedule_.functions) python_ = PythonHook::of_this_process(*this);
    auto* tracer = new GpuTracer(may_rest());
    gpu_ = tracer;
    problem = tracer->attach();
    if (problem.empty() && is_on()) problem = tracer->switch_to(true);
  }
  if (!problem.empty()) give_up(lasting_string(problem)->c_str());
  finish_at_exit();
}

bool Recorder::switch_by_hand(bool on) {
  {
    const std::lock_guard lock(step_mutex_);
    by_hand_ = on;
  }
  wait_for_step();
  return is_alive() && gpu() != nullptr;
}

void Recorder::give_up(const char* lasting_reason) {
  const char* none = nullptr;
  problem_.compare_exchange_strong(none, lasting_reason);
  ending_ = true;
}

void Recorder::finish() {
  if (!finish_called_.exchange(true)) {
    ending_ = true;
    wait_for_step();
  }
}

void Recorder::wait_for_step() {
  std::unique_lock lock(wake_mutex_);
  const std::uint64_t mine = ++steps_asked_;
  wake_.notify_all();
  wake_.wait_for(lock, kLongestWait, [&] { return steps_done_ >= mine || !running_; });
}

void Recorder::run() {
  std::unique_lock lock(wake_mutex_);
  while (running_) {
    const std::uint64_t asked = steps_asked_;
    lock.unlock();
    Time next = 0;
    guarded([&] { next = step(); });
    lock.lock();
    steps_done_ = asked;
    running_ = is_alive();
    wake_.notify_all();
    if (running_) {
      wake_.wait_for(lock, std::chrono::nanoseconds(next - now()), [&] { return steps_asked_ > asked; });
    }
  }
}

// Returns the time of the next step.
Time Recorder::step() {
  const std::lock_guard lock(step_mutex_);
  const Time start = now();
  const Schedule::State state = schedule_.at(start);
  if (start >= schedule_.end) switch_to(false);
  // The extra period lets work that was launched in time finish.
  if (ending_ || start - kFlushPeriod >= schedule_.end) {
    close();
    return start;
  }
  const Pace::State pace = state.on && !by_hand_ ? pace_.at(start) : Pace::State::kTraces;
  const bool rests = pace != Pace::State::kTraces, was_recording_stages = records_stages();
  if (!rests) resting_since_ = kNever;
  // The host is watched from before tracing ends, so that Python's hook stays as it is.
  watch_host(pace == Pace::State::kWatchesHost && schedule_.stages);
  switch_to(by_hand_.value_or(state.on && !rests));
  if (rests && resting_since_ == kNever) resting_since_ = now();
  if (PythonHook* hook = python(); hook != nullptr && was_recording_stages != records_stages()) hook->wake();
  if (GpuTracer* tracer = gpu()) tracer->flush(*own_log_);
  write_logs();
  return std::min(state.until, start + kFlushPeriod);
}

// The window in the file lies inside the time for which CUPTI was on, so no launch in it lacks its work.
void Recorder::switch_to(bool on) {
  if (on == is_on()) return;
  const auto mark = [&] {
    const Time time = now();
    on_since_ = on ? time : kNever;
    ThreadLog::Writer(*own_log_).add(Switch{time, on ? 1U : 0U, 0});
  };
  if (!on) mark();
  if (GpuTracer* tracer = gpu()) {
    const std::string problem = tracer->switch_to(on);
    if (!problem.empty()) give_up(lasting_string(problem)->c_str());
  }
  if (on) mark();
}

void Recorder::watch_host(bool on) {
  if (on == watches_host_) return;
  if (GpuTracer* tracer = gpu()) tracer->watch_copies(on);
  watches_host_ = on;
  ThreadLog::Writer(*own_log_).add(Watch{now(), Watched::kHost, on ? 1U : 0U});
}

void Recorder::write_logs() {
  if (!write_problem_.empty()) return;
  std::vector<std::shared_ptr<ThreadLog>> logs;
  {
    // A log that only we hold belongs to a thread that has ended: this is its last drain.
    const std::lock_guard lock(logs_mutex_);
    const auto ended =
        std::partition(logs_.begin(), logs_.end(), [](auto& log) { return log.use_count() > 1; });
    logs = logs_;
    logs_.erase(ended, logs_.end());
  }
  pending_.clear();
  for (const auto& log : logs) log->drain_into(pending_);
  if (const int error = file_.append(pending_)) {
    write_problem_ = "it cannot write to " + file_.folder() + " (" + std::strerror(error) + ")";
    give_up(write_problem_.c_str());
  }
}

void Recorder::close() {
  // Whatever happens below, hooks must go quiet and this thread must end.
  guarded([&] {
    if (problem_ != nullptr) switch_to(false);
    if (GpuTracer* tracer = gpu()) tracer->finish(*own_log_);
  });
  alive_ = false;
  write_logs();
  {
    ThreadLog::Writer writer(*own_log_);
    if (const char* problem = problem_) writer.add(Problem{writer.text(problem)});
    writer.add(End{now()});
  }
  write_logs();
  if (const char* problem = problem_) say_stopped(problem);
}

}  // namespace layerscope::recording
