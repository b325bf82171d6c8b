// Stands in for libcuda.so.1 where there is no GPU. NVIDIA's own cuda.h checks each prototype.
// Time is a counter that copies and the TensorRT double advance, so tests know every result exactly.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMostBlocks = 256 };
static const double kUploadMs = 0.25, kDownloadMs = 0.125;

struct CUstream_st {
  int capturing;
  double captured_ms;
};
struct CUevent_st {
  double at_ms;
};
struct CUgraph_st {
  double ms;
};

static struct CUstream_st stream;
static double clock_ms;
static int graph_launches, has_context;
static struct {
  void* address;
  size_t size;
} blocks[kMostBlocks];
static int block_count;

void double_work(double ms) { *(stream.capturing ? &stream.captured_ms : &clock_ms) += ms; }
int double_capturing(void) { return stream.capturing; }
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
  *created = &stream;
  return has_context && flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamSynchronize(CUstream waited) {
  return waited->capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}
CUresult cuMemAllocHost(void** address, size_t size) {
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > (size_t)1 << 30 || block_count == kMostBlocks) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = blocks[block_count].address = calloc(size, 1);
  blocks[block_count++].size = size;
  return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) { return cuMemAllocHost((void**)address, size); }

static CUresult copy(void* to, const void* from, size_t size, CUstream on, double ms) {
  if (on != &stream || size > double_block_size(to) || size > double_block_size((void*)from)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  memcpy(to, from, size);
  double_work(ms);
  return CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream on) {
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
  event->at_ms = clock_ms;
  return on == &stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuEventSynchronize(CUevent event) { return CUDA_SUCCESS; }
// The driver uses the name that every release exports; newer headers map it to a second version.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  *ms = (float)(end->at_ms - start->at_ms);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream on, CUstreamCaptureMode mode) {
  *on = (struct CUstream_st){1, 0};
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
  double_work(((CUgraph)ready)->ms);
  return CUDA_SUCCESS;
}
