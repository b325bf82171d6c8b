#include "record/inference_watch.hpp"

#include <atomic>
#include <functional>

#include "record/python_hook.hpp"

namespace layerscope::recording {
namespace {

constexpr std::string_view kEnqueue = "ExecutionContext::enqueue", kExecute = "ExecutionContext::execute";

// Another library's graphs are not known to be inferences.
std::atomic<bool> uses_tensorrt{false};

}  // namespace

void InferenceWatch::pushed(std::string_view range, std::uint64_t identity, Time time) {
  if (depth_ == 0) {
    is_synchronous_ = range.substr(0, kExecute.size()) == kExecute;
    if (!is_synchronous_ && range.substr(0, kEnqueue.size()) != kEnqueue) return;
    uses_tensorrt.store(true, std::memory_order_relaxed);
    begin(0, time);
  }
  pushed_inside(identity);
}

void InferenceWatch::popped() {
  if (depth_ == 0) return;
  if (--depth_ > 0) return;
  launched(now());
  if (is_synchronous_) waited(latest_->launched);
}

void InferenceWatch::launched_graph(const void* graph, Time start, Time end) {
  if (depth_ > 0 || !uses_tensorrt.load(std::memory_order_relaxed)) return;
  begin(std::hash<const void*>{}(graph), start);
  launched(end);
}

void InferenceWatch::waited(Time end) {
  if (depth_ > 0 || !latest_) return;
  latest_->awaited = end;
  write();
}

void InferenceWatch::begin(std::uint64_t sequence, Time time) {
  if (latest_) write();
  sequence_ = sequence;
  latest_ = Inference{time, 0, 0, 0, 0, 0};
  if (PythonHook* hook = recorder_->python()) hook->note_inference(time);
}

void InferenceWatch::launched(Time time) {
  latest_->launched = time;
  latest_->sequence = sequence_;
  if (recorder_->may_rest()) recorder_->pace().note(*latest_, recorder_->on_since() <= latest_->start);
}

// One that met the start or the end of a rest is neither traced nor untraced, and is left out.
void InferenceWatch::write() {
  Inference inference = *latest_;
  latest_.reset();
  if (!recorder_->may_rest()) return;
  inference.traced = recorder_->on_since() <= inference.start ? 1 : 0;
  if (inference.traced == 0 && recorder_->resting_since() > inference.start) return;
  ThreadLog::Writer writer(*log_);
  if (writer.has_room()) writer.add(inference);
}

}  // namespace layerscope::recording
