#include "record/nvtx_hooks.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <string>

#include "record/process.hpp"

// CUPTI can record NVTX itself, but it would miss the ranges of a graph captured while it is off.
namespace layerscope::recording {
namespace {

// Handles of domains and registered strings are the addresses of lasting strings.
using Handle = const std::string*;

// Null unless the event's name is a registered string.
Handle registered_name(const nvtxEventAttributes_t* event) {
  const bool has_one =
      event != nullptr && event->size >= sizeof *event && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
  return has_one ? reinterpret_cast<Handle>(event->message.registered) : nullptr;
}
Handle registered_name(const void* /*text*/) { return nullptr; }

std::uint64_t identity_of(Handle name) { return reinterpret_cast<std::uintptr_t>(name); }

// An event's name, however the program gave it.
class Name {
 public:
  explicit Name(const char* text) : text_(text == nullptr ? "" : text) {}
  explicit Name(const wchar_t* text) { convert(text); }
  explicit Name(const nvtxEventAttributes_t* event) {
    if (event == nullptr || event->size < sizeof *event || event->message.ascii == nullptr) return;
    if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) text_ = event->message.ascii;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) convert(event->message.unicode);
    if (const Handle name = registered_name(event)) text_ = *name;
  }
  [[nodiscard]] std::string_view text() const { return converted_.empty() ? text_ : converted_; }

 private:
  // Converts to UTF-8, whatever the program's locale is.
  void convert(const wchar_t* text) {
    for (; text != nullptr && *text != 0; ++text) {
      const auto code = std::min<std::uint32_t>(static_cast<std::uint32_t>(*text), 0x10FFFF);
      const unsigned extra = (code > 0x7F ? 1 : 0) + (code > 0x7FF ? 1 : 0) + (code > 0xFFFF ? 1 : 0);
      const std::uint32_t lead = extra == 0 ? 0 : 0xFF80U >> extra;
      converted_ += static_cast<char>(lead | (code >> (6 * extra)));
      for (unsigned left = extra; left-- > 0;)
        converted_ += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
    }
  }

  std::string_view text_;
  std::string converted_;
};

// Push and pop return what they do with no tool attached, so a program that prints it prints the same.
template <typename Message>
int domain_push(Handle domain, Message message) {
  // This is what a rest costs for each layer. Between two launches the caches are cold, so that even reading
  // the name would slow a launch-bound engine by several percent.
  const Handle registered = registered_name(message);
  if (ThreadState* const thread = registered == nullptr ? nullptr : thread_in_untraced_inference();
      thread != nullptr && thread->inferences && thread->ranges.push_unread(domain, registered)) {
    thread->inferences->pushed_inside(identity_of(registered));
    return NVTX_NO_PUSH_POP_TRACKING;
  }
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    const Name name(message);
    const Time time = now();
    thread.ranges.push(domain, name.text(), time);
    if (!thread.is_in_inference()) note_cpu_time(recorder, thread, time);
    const std::uint64_t identity =
        registered != nullptr ? identity_of(registered) : std::hash<std::string_view>{}(name.text());
    if (thread.inferences) thread.inferences->pushed(name.text(), identity, time);
    if (!recorder.is_on() && (thread.is_in_inference() || !recorder.records_stages())) return;
    ThreadLog::Writer writer(*thread.log);
    if (writer.has_room()) thread.ranges.write(writer);
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

int domain_pop(Handle domain) {
  if (ThreadState* const thread = thread_in_untraced_inference(); thread != nullptr && thread->inferences &&
                                                                  thread->inferences->is_in_layer() &&
                                                                  thread->ranges.pop_unwritten(domain)) {
    thread->inferences->popped();
    return NVTX_NO_PUSH_POP_TRACKING;
  }
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    thread.ranges.pop(domain, *thread.log);
    if (thread.inferences) thread.inferences->popped();
    if (!thread.is_in_inference() && recorder.records_stages()) note_cpu_time(recorder, thread, now());
  });
  return NVTX_NO_PUSH_POP_TRACKING;
}

// Not inside the template, where each kind of message would count for itself.
std::atomic<nvtxRangeId_t> last_id{0};

template <typename Message>
nvtxRangeId_t domain_start(Handle domain, Message message) {
  nvtxRangeId_t id = 0;
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    if (!recorder.is_on() && (thread.is_in_inference() || !recorder.records_stages())) return;
    note_cpu_time(recorder, thread, now());
    ThreadLog::Writer writer(*thread.log);
    if (!writer.has_room()) return;
    id = ++last_id;
    writer.add(RangeStart{now(), id, domain == nullptr ? 0 : writer.text(*domain),
                          writer.text(Name(message).text())});
  });
  return id;
}

void range_end(nvtxRangeId_t id) {
  if (id == 0) return;
  while_recording([&](Recorder& recorder, ThreadState& thread) {
    const Time time = now();
    note_cpu_time(recorder, thread, time);
    ThreadLog::Writer(*thread.log).add(RangeEnd{time, id});
  });
}

template <typename Message>
Handle make_handle(Message message) {
  Handle handle = nullptr;
  guarded([&] { handle = lasting_string(Name(message).text()); });
  return handle;
}

template <typename Message>
int push(Message message) {
  return domain_push(nullptr, message);
}
int pop() { return domain_pop(nullptr); }
template <typename Message>
nvtxRangeId_t start(Message message) {
  return domain_start(nullptr, message);
}
void domain_end(Handle /*domain*/, nvtxRangeId_t id) { range_end(id); }
template <typename Message>
Handle register_string(Handle /*domain*/, Message message) {
  return make_handle(message);
}

// One of NVTX's tables of function slots. A slot left alone does nothing.
class Slots {
 public:
  Slots(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0 || table_ == nullptr) size_ = 0;
  }
  template <typename Function>
  void set(unsigned id, Function* function) {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

bool install_nvtx_hooks(NvtxExportTables tables) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(tables(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return false;
  using Event = const nvtxEventAttributes_t*;

  Slots core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push<const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, push<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangePushEx, push<Event>);
  core.set(NVTX_CBID_CORE_RangePop, pop);
  core.set(NVTX_CBID_CORE_RangeStartA, start<const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<const wchar_t*>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start<Event>);
  core.set(NVTX_CBID_CORE_RangeEnd, range_end);

  Slots domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, make_handle<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, make_handle<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, domain_push<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, domain_pop);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, domain_start<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, domain_end);
  return true;
}

}  // namespace layerscope::recording
