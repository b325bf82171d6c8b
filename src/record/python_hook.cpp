#include "record/python_hook.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "record/process.hpp"

namespace layerscope::recording {
namespace {

// A thread that starts while the hook is on gets it within this time.
constexpr std::chrono::milliseconds kCheckPeriod{100};
constexpr std::chrono::milliseconds kLongestStart{200};
// The hook slows every call, so it comes off when the program turns to other work: after twice the longest
// time between two inferences, within these bounds.
constexpr Time kLeastPatience = kSecond, kMostPatience = 10 * kSecond;
// Where the hook may take a tenth of the time, it is on and off in turns. The frames
// without it then show what it costs.
constexpr Time kTimeOverBearableCost = 10;
constexpr std::int64_t kInferencesATurn = 16;

// The hook is called with no pointer of ours, and in a forked child too.
std::atomic<PythonHook*> the_hook{nullptr};

}  // namespace

PythonHook* PythonHook::of_this_process(Recorder& recorder) {
  const std::optional<PythonApi> api = PythonApi::find();
  if (!api) return nullptr;
  the_hook = new PythonHook(recorder, *api);
  return the_hook;
}

void PythonHook::note_inference(Time time) {
  inferences_.fetch_add(1, std::memory_order_relaxed);
  const Time before = last_inference_.exchange(time, std::memory_order_relaxed);
  if (before != 0 && time - before > longest_gap_.load(std::memory_order_relaxed))
    longest_gap_ = time - before;
  if (on_.load(std::memory_order_relaxed) || !recorder_.records_stages()) return;
  if (started_) return wake();
  if (api_.is_initialized() == 0 || api_.this_thread() == nullptr || started_.exchange(true)) return;
  // The interpreter cannot end while its thread is held here, so ours has its state before that can happen.
  std::unique_lock lock(mutex_);
  if (start_thread("layerscope-py", [this] { run(); }))
    changed_.wait_for(lock, kLongestStart, [&] { return has_state_; });
}

void PythonHook::wake() {
  const std::lock_guard lock(mutex_);
  is_woken_ = true;
  changed_.notify_all();
}

bool PythonHook::is_wanted() {
  const Time time = now(), patience = std::clamp(2 * longest_gap_.load(), kLeastPatience, kMostPatience);
  if (inferences_ >= kInferencesATurn) is_paused_ = on_ && kTimeOverBearableCost * cost_ > time - changed_at_;
  return recorder_.records_stages() && time - last_inference_ < patience && !is_paused_;
}

void PythonHook::run() {
  PyThreadState* const own = api_.new_thread(api_.main_interpreter());
  {
    const std::lock_guard lock(mutex_);
    has_state_ = true;
    changed_.notify_all();
  }
  for (bool goes_on = own != nullptr; goes_on;) {
    const bool wanted = is_wanted();
    if (wanted || on_) {
      if (!wanted) mark(false);
      if (python_ended_ || api_.is_initialized() == 0) return;
      // At exit Python ends this thread here, by unwinding it. This library's own copy of the unwinder cannot
      // take part in that, so no frame of the thread may have a destructor or a handler pending.
      api_.take_lock(own);
      goes_on = slot_ || find_slot(own);
      const bool is_set = goes_on && set_in_all_threads(wanted ? on_event : nullptr);
      mark(wanted && is_set);
      // Beside the program's own profiler there is no more to try.
      goes_on = goes_on && (is_set || !wanted);
      api_.release_lock();
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kCheckPeriod, [&] { return is_woken_; });
    is_woken_ = false;
    goes_on = goes_on && (on_ || recorder_.is_alive());
  }
}

void PythonHook::mark(bool on) {
  if (on == on_) return;
  ++session_;
  inferences_ = cost_ = 0;
  changed_at_ = now();
  on_ = on;
  while_recording([&](Recorder&, ThreadState& thread) {
    ThreadLog::Writer(*thread.log).add(Watch{now(), Watched::kPython, on ? 1U : 0U});
  });
}

// Python tells a thread only of its own hook, and the state's layout differs between versions. So ours is
// set here, and looked for.
bool PythonHook::find_slot(PyThreadState* own) {
  constexpr std::size_t kSearchedBytes = 192;
  // A program that embeds Python may start it again, and this thread's state would then be stale.
  if (api_.at_exit([] { the_hook.load()->python_ended_ = true; }) != 0) return false;
  api_.set_profile(on_event, nullptr);
  for (std::size_t at = 0; at < kSearchedBytes && !slot_; at += sizeof(void*)) {
    PyProfileFunction held = nullptr;
    std::memcpy(static_cast<void*>(&held), reinterpret_cast<const char*>(own) + at, sizeof held);
    if (held == on_event) slot_ = at;
  }
  return slot_.has_value();
}

PyProfileFunction& PythonHook::hook_of(PyThreadState* thread) const {
  return *reinterpret_cast<PyProfileFunction*>(reinterpret_cast<char*>(thread) + slot_.value_or(0));
}

// False, with nothing changed, if the program has a profiler of its own.
bool PythonHook::set_in_all_threads(PyProfileFunction hook) {
  // The list is walked anew after each change, which can run the program's audit hooks and so end a thread.
  const auto first_thread_where = [&](const auto& test) {
    PyThreadState* thread = api_.first_thread(api_.main_interpreter());
    while (thread != nullptr && !test(hook_of(thread))) thread = api_.next_thread(thread);
    return thread;
  };
  if (first_thread_where([](auto held) { return held != nullptr && held != on_event; }) != nullptr)
    return false;
  const auto differs = [&](auto held) { return held != hook; };
  if (api_.set_profile_of_all != nullptr) {
    if (first_thread_where(differs) != nullptr) api_.set_profile_of_all(hook, nullptr);
    return true;
  }
  while (PyThreadState* const thread = first_thread_where(differs)) {
    if (api_.set_profile_of == nullptr) {
      // Python 3.8 has no call for another thread. Its `use_tracing` lies just before the hook, and the
      // debugger's hook just after.
      PyProfileFunction* const slot = &hook_of(thread);
      slot[0] = hook;
      *reinterpret_cast<int*>(slot - 1) = slot[0] != nullptr || slot[1] != nullptr ? 1 : 0;
    } else if (api_.set_profile_of(thread, hook, nullptr) != 0) {
      api_.clear_error();
      return false;
    }
  }
  return true;
}

int PythonHook::on_event(PyObject* /*argument*/, PyObject* frame, int event, PyObject* callee) {
  PythonHook& self = *the_hook.load(std::memory_order_relaxed);
  // A forked child has inherited the hook, but not the thread that would take it off.
  if (existing_recorder() != &self.recorder_ || !self.on_.load(std::memory_order_relaxed)) {
    self.api_.set_profile(nullptr, nullptr);
    return 0;
  }
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    const Time time = now();
    note_cpu_time(recorder, thread, time);
    const Time cost = thread.python_calls.take(self.api_, frame, event, callee, time,
                                               self.session_.load(std::memory_order_relaxed), *thread.log);
    // The interpreter's lock makes this safe, and an atomic addition would cost more.
    self.cost_.store(self.cost_.load(std::memory_order_relaxed) + cost, std::memory_order_relaxed);
  });
  return 0;
}

}  // namespace layerscope::recording
