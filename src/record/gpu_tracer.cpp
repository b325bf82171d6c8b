#include "record/gpu_tracer.hpp"

#include <cupti_driver_cbid.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "record/cupti_records.hpp"

namespace layerscope::recording {
namespace {

// Driver calls that launch work, wait for it or mark setup, by the start of their names. The runtime's calls
// pass through these. Tracing every call, as other profilers do, is most of their cost.
constexpr std::array<std::string_view, 16> kTracedCalls{
    "cuLaunch",           "cuGraphLaunch",        "cuMemcpy",
    "cuMemset",           "cuCtxSynchronize",     "cuStreamSynchronize",
    "cuEventSynchronize", "cuMemAlloc",           "cuMemHostAlloc",
    "cuMemFree",          "cuModuleLoad",         "cuLibraryLoad",
    "cuGraphInstantiate", "cuStreamBeginCapture", "cuStreamEndCapture",
    "cuEventElapsedTime",
};
// The user's CUPTI may know more calls than the headers did.
constexpr CUpti_CallbackId kCallIdLimit = 4 * CUPTI_DRIVER_TRACE_CBID_SIZE;

// Work still held by a context is lost with it.
constexpr std::array<CUpti_CallbackId, 4> kContextEndings{
    CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy, CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2,
    CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2};

// Not CUPTI_ACTIVITY_KIND_KERNEL, which makes kernels run one at a time.
constexpr std::array kTracedWork{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                 CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

// Null in a forked child, which must leave its parent's buffers alone.
GpuTracer* own_tracer() {
  const Recorder* recorder = existing_recorder();
  return recorder == nullptr ? nullptr : recorder->gpu();
}

}  // namespace

std::string GpuTracer::attach() {
  if (std::string problem = cupti_.open(); !problem.empty()) return problem;
  CUptiResult result = cupti_.subscribe(&subscriber_, on_event, this);
  if (result != CUPTI_SUCCESS) return cupti_.describe(result);
  clock_.start(cupti_);
  result = cupti_.register_buffers(on_buffer_wanted, on_buffer_filled);
  if (result != CUPTI_SUCCESS) return cupti_.describe(result);
  choose_calls();
  attached_ = true;
  return "";
}

// An older CUPTI refuses the callbacks that it lacks, which costs only what they would have told.
void GpuTracer::choose_calls() {
  call_kinds_.resize(kCallIdLimit);
  for (CUpti_CallbackId id = 1; id < kCallIdLimit; ++id) {
    const char* found = nullptr;
    if (cupti_.get_callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &found) != CUPTI_SUCCESS || found == nullptr)
      continue;
    const std::string_view name = found;
    const auto starts_name = [&](std::string_view start) { return name.substr(0, start.size()) == start; };
    if (std::none_of(kTracedCalls.begin(), kTracedCalls.end(), starts_name)) continue;
    const auto holds = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    const bool waits = holds("Synchronize") || (holds("DtoH") && !holds("Async"));
    const CallKind kind = waits                          ? CallKind::kWait
                          : starts_name("cuGraphLaunch") ? CallKind::kGraphLaunch
                          : starts_name("cuMemcpy")      ? CallKind::kCopy
                                                         : CallKind::kOther;
    call_kinds_[id] = kind;
    if (watches_inferences_ && (kind == CallKind::kWait || kind == CallKind::kGraphLaunch)) {
      cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    } else {
      traced_calls_.push_back(id);
    }
  }
  for (const CUpti_CallbackId id : kContextEndings)
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  if (cupti_.get_graph_node_id != nullptr) {
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
  }
  cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

std::string GpuTracer::switch_to(bool on) {
  if (!attached_) return "";
  on_ = on;
  steps_since_off_ = 0;
  enable_calls();
  for (const CUpti_ActivityKind kind : kTracedWork) {
    const CUptiResult result = on ? cupti_.enable(kind) : cupti_.disable(kind);
    if (on && result != CUPTI_SUCCESS && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      return cupti_.describe(result);
  }
  return "";
}

void GpuTracer::watch_copies(bool on) {
  watches_copies_ = on;
  if (attached_) enable_calls();
}

void GpuTracer::enable_calls() {
  for (const CUpti_CallbackId id : traced_calls_) {
    const bool wanted = on_ || (watches_copies_ && call_kinds_[id] == CallKind::kCopy);
    cupti_.enable_callback(wanted ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void GpuTracer::flush(ThreadLog& log) {
  if (!attached_) return;
  collect(0, log);
  const std::uint64_t busy = busy_devices_.exchange(0);
  device_watch_.note(busy, log);
  // CUPTI 13.0 traces a graph that was made while it was off, until it is switched off once more.
  if (!on_ && ++steps_since_off_ > 2 && busy != 0) {
    switch_to(true);
    switch_to(false);
  }
}

void GpuTracer::finish(ThreadLog& log) {
  if (!attached_) return;
  collect(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, log);
  device_watch_.note(busy_devices_.exchange(0), log);
}

void GpuTracer::collect(std::uint32_t flags, ThreadLog& log) {
  cupti_.flush_all(flags);
  std::size_t dropped = 0;
  if (cupti_.count_dropped(nullptr, 0, &dropped) == CUPTI_SUCCESS)
    ThreadLog::Writer(log).count_dropped(dropped);
}

void GpuTracer::on_event(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (self != own_tracer()) return;
  auto& tracer = *static_cast<GpuTracer*>(self);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    tracer.on_call(id, *static_cast<const CUpti_CallbackData*>(data));
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const void* graph = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
    tracer.on_graph_node(*static_cast<const CUpti_GraphData*>(graph),
                         id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
  } else if (domain == CUPTI_CB_DOMAIN_STATE) {
    const CUptiResult result = static_cast<const CUpti_StateData*>(data)->notification.result;
    guarded([&] { existing_recorder()->give_up(lasting_string(tracer.cupti_.describe(result))->c_str()); });
  }
}

void GpuTracer::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const CallKind kind = id < kCallIdLimit ? call_kinds_[id] : CallKind::kOther;
  const bool may_block = kind == CallKind::kWait || kind == CallKind::kCopy;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (std::find(kContextEndings.begin(), kContextEndings.end(), id) != kContextEndings.end())
      cupti_.flush_all(0);
    const Time start = now();
    *call.correlationData = static_cast<std::uint64_t>(start);
    if (kind != CallKind::kOther)
      while_recording(
          [&](Recorder& recorder, ThreadState& thread) { note_cpu_time(recorder, thread, start); });
    return;
  }
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    const auto start = static_cast<Time>(*call.correlationData);
    const Time end = now();
    if (thread.inferences && kind == CallKind::kWait) thread.inferences->waited(end);
    if (thread.inferences && kind == CallKind::kGraphLaunch)  // whose first parameter is the graph
      thread.inferences->launched_graph(*static_cast<const CUgraphExec*>(call.functionParams), start, end);
    if (start == 0 || start > end) return;  // its callback was enabled in the middle of it
    // A copy takes time even when the GPU has caught up.
    if (kind == CallKind::kWait && watches_inferences_ && std::strstr(call.functionName, "Memcpy") == nullptr)
      recorder.pace().note_wait(end - start);
    if (may_block) note_cpu_time(recorder, thread, end);
    const bool is_traced = start >= recorder.on_since();
    if (!is_traced && !(may_block && !recorder.is_on() && recorder.records_stages())) return;
    ThreadLog::Writer writer(*thread.log);
    if (!writer.has_room()) return;
    if (is_traced) thread.ranges.write(writer);
    writer.add(Call{start, end, call.correlationId, writer.text(call.functionName)});
  });
}

// Noted on or off: the graph may be launched in any later window.
void GpuTracer::on_graph_node(const CUpti_GraphData& graph, bool cloned) const {
  GraphNode node{0, 0, 0};
  if (cupti_.get_graph_node_id(graph.node, &node.id) != CUPTI_SUCCESS) return;
  if (cloned) cupti_.get_graph_node_id(graph.originalNode, &node.original);
  while_recording([&](Recorder&, ThreadState& thread) {
    ThreadLog::Writer writer(*thread.log);
    if (!writer.has_room()) return;
    thread.ranges.write(writer);
    node.time = now();  // only now, since a range may count as begun when it is written
    writer.add(node);
  });
}

void GpuTracer::on_buffer_wanted(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = nullptr;
  *most_records = 0;
  if (GpuTracer* tracer = own_tracer()) {
    guarded([&] { *buffer = tracer->buffers_.take(tracer->cupti_.accepts_no_buffer()); });
  }
  *size = *buffer == nullptr ? 0 : BufferPool::kBytes;
}

void GpuTracer::on_buffer_filled(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                 std::size_t /*size*/, std::size_t used) {
  GpuTracer* tracer = own_tracer();
  if (tracer == nullptr) return;
  while_recording([&](Recorder&, ThreadState& thread) {
    ThreadLog::Writer writer(*thread.log);
    tracer->busy_devices_ |= convert_records(tracer->cupti_, buffer, used, tracer->clock_.offset(), writer);
  });
  guarded([&] { tracer->buffers_.give_back(buffer); });
}

}  // namespace layerscope::recording
