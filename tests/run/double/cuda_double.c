// Stands in for libcuda.so.1 where there is no GPU. NVIDIA's own cuda.h checks each prototype.
// Time is a counter in each stream that copies and the TensorRT double advance, so tests know every result
// exactly. CUDA_DOUBLE_ROOM is how many streams can compute at full speed, and CUDA_DOUBLE_BLOCKS how many
// buffers fit. With CUDA_DOUBLE_ONE_BUS, uploads take turns as unfairly as on an H200.
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kMostBlocks = 256 };
static const double kUploadMs = 0.25, kDownloadMs = 0.125;

struct CUstream_st {
  int capturing, computes;
  double captured_ms, clock_ms;
  CUstream earlier;
};
struct CUevent_st {
  double at_ms;
};
struct CUgraph_st {
  double ms;
};

static CUstream latest;
static int computing_streams, graph_launches, has_context;
static struct {
  void* address;
  size_t size;
} blocks[kMostBlocks];
static int block_count;

static int setting(const char* name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }
static void spend(CUstream on, double ms) { *(on->capturing ? &on->captured_ms : &on->clock_ms) += ms; }

void double_work(double ms, CUstream on) {
  on = on ? on : latest;
  if (!on) return;
  if (!on->computes) computing_streams += on->computes = 1;
  const int room = setting("CUDA_DOUBLE_ROOM", 1);
  spend(on, on->capturing || computing_streams < room ? ms : ms * computing_streams / room);
}
int double_capturing(CUstream on) { return on && on->capturing; }
int double_graph_launches(void) { return graph_launches; }
size_t double_block_size(void* address) {
  for (int i = 0; i < block_count; ++i) {
    if (blocks[i].address == address) return blocks[i].size;
  }
  return 0;
}

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "invalid argument";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  snprintf(name, length, "Test GPU %d", device);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  snprintf(id, length, "0000:0%d:00.0", device);
  return CUDA_SUCCESS;
}
CUresult cuProfilerStart(void) { return CUDA_SUCCESS; }
CUresult cuProfilerStop(void) { return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  *bytes = (size_t)8 << 30;
  return CUDA_SUCCESS;
}
CUresult cuMemGetInfo(size_t* free_bytes, size_t* bytes) {
  cuDeviceTotalMem(free_bytes, 0);
  return cuDeviceTotalMem(bytes, 0);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *value = getenv("CUDA_DOUBLE_HOPPER") ? 9 : 8;
      break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *value = 0;
      break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      *value = 30;
      break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      *value = 1500000;
      break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      *value = 7000000;
      break;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      *value = 192;
      break;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = (CUcontext)&has_context;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  has_context = context == (CUcontext)&has_context;
  return CUDA_SUCCESS;
}
CUresult cuStreamCreate(CUstream* created, unsigned flags) {
  *created = calloc(1, sizeof **created);
  (*created)->earlier = latest;
  latest = *created;
  return has_context && flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
// What the stream is given next cannot start before the work that the others have done.
CUresult cuStreamSynchronize(CUstream waited) {
  for (CUstream other = latest; other; other = other->earlier) {
    if (waited->clock_ms < other->clock_ms) waited->clock_ms = other->clock_ms;
  }
  return waited->capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}
CUresult cuMemAllocHost(void** address, size_t size) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > (size_t)1 << 30 || block_count == setting("CUDA_DOUBLE_BLOCKS", kMostBlocks))
    return CUDA_ERROR_OUT_OF_MEMORY;
  *address = blocks[block_count].address = calloc(size, 1);
  blocks[block_count++].size = size;
  return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) { return cuMemAllocHost((void**)address, size); }

static CUresult copy(void* to, const void* from, size_t size, CUstream on, double ms) {
  if (!on || size > double_block_size(to) || size > double_block_size((void*)from)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  memcpy(to, from, size);
  spend(on, ms);
  return CUDA_SUCCESS;
}
// The stream that has the bus keeps it until it stops asking for it, which only the real clock can tell.
static void wait_for_bus(CUstream on) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static CUstream owner;
  static double free_at_ms;
  pthread_mutex_lock(&lock);
  for (double seen_ms = -1; owner != on && seen_ms != free_at_ms;) {
    seen_ms = free_at_ms;
    pthread_mutex_unlock(&lock);
    usleep(5000);
    pthread_mutex_lock(&lock);
  }
  owner = on;
  if (on->clock_ms < free_at_ms) on->clock_ms = free_at_ms;
  free_at_ms = on->clock_ms + kUploadMs;
  pthread_mutex_unlock(&lock);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream on) {
  if (on && getenv("CUDA_DOUBLE_ONE_BUS")) wait_for_bus(on);
  return copy((void*)to, from, size, on, kUploadMs);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream on) {
  return copy(to, (void*)from, size, on, kDownloadMs);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  *event = calloc(1, sizeof **event);
  return CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent event, CUstream on) {
  event->at_ms = on->clock_ms;
  return CUDA_SUCCESS;
}
CUresult cuStreamWaitEvent(CUstream on, CUevent event, unsigned flags) {
  if (on->clock_ms < event->at_ms) on->clock_ms = event->at_ms;
  return CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent event) { return CUDA_SUCCESS; }
// The driver uses the name that every release exports; newer headers map it to a second version.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  *ms = (float)(end->at_ms - start->at_ms);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream on, CUstreamCaptureMode mode) {
  on->capturing = 1;
  on->captured_ms = 0;
  return mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamEndCapture(CUstream on, CUgraph* graph) {
  on->capturing = 0;
  *graph = malloc(sizeof **graph);
  (*graph)->ms = on->captured_ms;
  return CUDA_SUCCESS;
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long flags) {
  *ready = (CUgraphExec)graph;
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec ready, CUstream on) {
  ++graph_launches;
  double_work(((CUgraph)ready)->ms, on);
  return CUDA_SUCCESS;
}
