#include "record/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>

#include "record/variables.hpp"

namespace layerscope::recording {
namespace {

struct Shared {
  std::string folder;  // read once: the program may clear its environment
  Schedule schedule;
  pthread_key_t thread_key{};
  std::mutex mutex;  // held across a fork, so that the child finds it free
  std::atomic<Recorder*> recorder{nullptr};
  std::set<std::string, std::less<>> strings;
};

thread_local ThreadState* thread_state = nullptr;

Schedule schedule_from(const char* text) {
  Schedule schedule;
  if (text == nullptr) return schedule;
  for (Time* field : {&schedule.begin, &schedule.end, &schedule.window, &schedule.period}) {
    char* rest = nullptr;
    *field = std::strtoll(text, &rest, 10);
    text = rest;
  }
  schedule.rests = std::strtoll(text, nullptr, 10) != 0;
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
    if (recorder.may_rest()) thread.inferences.emplace(recorder, *thread.log);
    thread.recorder = &recorder;
  }
  return thread;
}

const std::string* lasting_string(std::string_view text) {
  Shared& state = shared();
  const std::lock_guard lock(state.mutex);
  auto known = state.strings.find(text);
  if (known == state.strings.end()) known = state.strings.emplace(text).first;
  return &*known;
}

}  // namespace layerscope::recording
