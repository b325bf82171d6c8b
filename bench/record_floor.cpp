// The least that any profiler on CUPTI and NVTX can cost, for record_overhead.py. It attaches to both, with
// hooks that do nothing. If FLOOR_KERNELS is `always`, it also asks for kernel records, and throws them away.
// If it is `briefly`, it does so for a part of the first inference, as a window after the start would.
#include <cupti.h>
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t kBufferBytes = 256U << 10U;
std::mutex mutex;
auto& spare_buffers = *new std::vector<std::uint8_t*>;

void lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::lock_guard<std::mutex> lock(mutex);
  if (spare_buffers.empty()) spare_buffers.push_back(new std::uint8_t[kBufferBytes]);
  *buffer = spare_buffers.back();
  spare_buffers.pop_back();
  *size = kBufferBytes;
  *most_records = 0;
}

void take_back(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t) {
  const std::lock_guard<std::mutex> lock(mutex);
  spare_buffers.push_back(buffer);
}

bool wants_kernels(std::string_view when) {
  const char* const asked = std::getenv("FLOOR_KERNELS");
  return asked != nullptr && asked == when;
}

void trace_kernels(bool on) {
  const auto change = on ? cuptiActivityEnable : cuptiActivityDisable;
  if (change(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS) std::abort();
}

// TensorRT opens its layers' ranges only if it is given handles for their domain and names.
void* make_handle() { return &mutex; }
int push(nvtxDomainHandle_t, const nvtxEventAttributes_t*) {
  constexpr int kFirstTraced = 50, kLastTraced = 100;
  static std::int64_t ranges = 0;
  ++ranges;
  if ((ranges == kFirstTraced || ranges == kLastTraced) && wants_kernels("briefly"))
    trace_kernels(ranges == kFirstTraced);
  return NVTX_NO_PUSH_POP_TRACKING;
}
int pop(nvtxDomainHandle_t) { return NVTX_NO_PUSH_POP_TRACKING; }

}  // namespace

extern "C" int InitializeInjection() {
  if (cuptiActivityRegisterCallbacks(lend, take_back) != CUPTI_SUCCESS) std::abort();
  if (wants_kernels("always")) trace_kernels(true);
  return 1;
}

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t tables) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(tables(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable slots = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &slots, &size) == 0) std::abort();
  for (const auto id : {NVTX_CBID_CORE2_DomainCreateA, NVTX_CBID_CORE2_DomainRegisterStringA})
    *slots[id] = reinterpret_cast<NvtxFunctionPointer>(make_handle);
  *slots[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push);
  *slots[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
