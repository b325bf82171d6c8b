#include "record/process.hpp"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "record/variables.hpp"

namespace layerscope::recording {
namespace {

struct Shared {
  std::string folder;  // read once: the program may clear its environment
  Schedule schedule;
  pthread_key_t thread_key{};
  std::mutex mutex;  // held across a fork, so that the child finds it free
  std::atomic<Recorder*> recorder{nullptr};
  std::unordered_map<std::string_view, const std::string*> strings;
};

thread_local ThreadState* thread_state = nullptr;

Schedule schedule_from(const char* text) {
  Schedule schedule;
  if (text == nullptr) return schedule;
  const auto next_number = [&] {
    char* rest = nullptr;
    const Time number = std::strtoll(text, &rest, 10);
    text = rest;
    return number;
  };
  for (Time* field : {&schedule.begin, &schedule.end, &schedule.window, &schedule.period})
    *field = next_number();
  for (bool* field : {&schedule.rests, &schedule.stages, &schedule.functions}) *field = next_number() != 0;
  return schedule;
}

Shared& shared();

Shared* make_shared_state() {
  auto* state = new Shared;
  if (const char* folder = std::getenv(kFolderVariable)) state->folder = folder;
  state->schedule = schedule_from(std::getenv(kScheduleVariable));
  pthread_key_create(&state->thread_key, [](void* thread) {
    delete static_cast<ThreadState*>(thread);
    thread_state = nullptr;
  });
  pthread_atfork([] { shared().mutex.lock(); }, [] { shared().mutex.unlock(); },
                 [] {
                   // The parent's recorder has lost its thread, and its locks may be held for good.
                   shared().recorder = nullptr;
                   shared().mutex.unlock();
                 });
  finish_at_exit();
  return state;
}

Shared& shared() {
  static Shared* const state = make_shared_state();
  return *state;
}

}  // namespace

Recorder* existing_recorder() { return shared().recorder.load(std::memory_order_acquire); }

Recorder* this_process() {
  if (Recorder* recorder = existing_recorder()) return recorder;
  Shared& state = shared();
  if (state.folder.empty()) return nullptr;
  const std::lock_guard lock(state.mutex);
  if (state.recorder == nullptr) state.recorder = new Recorder(state.folder, state.schedule);
  return state.recorder;
}

void finish_at_exit() {
  (void)std::atexit([] {
    if (Recorder* recorder = existing_recorder()) recorder->finish();
  });
}

ThreadState& this_thread(Recorder& recorder) {
  if (thread_state == nullptr) {
    thread_state = new ThreadState;
    pthread_setspecific(shared().thread_key, thread_state);
  }
  ThreadState& thread = *thread_state;
  if (thread.recorder != &recorder) {  // a new thread, or the one that survived a fork
    thread.log = recorder.new_log();
    thread.ranges.forget_written();
    thread.inferences.emplace(recorder, *thread.log);
    thread.recorder = &recorder;
  }
  return thread;
}

ThreadState* thread_in_untraced_inference() {
  ThreadState* const thread = thread_state;
  return thread != nullptr && thread->is_in_inference() && !thread->recorder->is_on() ? thread : nullptr;
}

void note_cpu_time(const Recorder& recorder, ThreadState& thread, Time time) {
  // Reading this clock is a system call, so a sleep is placed only to within this much.
  constexpr Time kSpacing = 200'000;
  if (time - thread.cpu_noted < kSpacing || !recorder.records_stages()) return;
  thread.cpu_noted = time;
  const CpuTime record{time, time_on(CLOCK_THREAD_CPUTIME_ID)};
  ThreadLog::Writer writer(*thread.log);
  if (writer.has_room()) writer.add(record);
}

bool start_thread(const char* name, std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  const bool started =
      pthread_create(&thread, nullptr, run, new std::function([name, body = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        body();
      })) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

const std::string* lasting_string(std::string_view text) {
  Shared& state = shared();
  const std::lock_guard lock(state.mutex);
  if (const auto known = state.strings.find(text); known != state.strings.end()) return known->second;
  const auto* const copy = new std::string(text);
  state.strings.emplace(*copy, copy);
  return copy;
}

}  // namespace layerscope::recording
