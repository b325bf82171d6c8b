// A GPU that draws 100 W, with a counter that steps every 100 ms. NVML_DOUBLE=container hides the process.
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kSuccess = 0, kNotFound = 6 };

struct Process {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, instance;
};

int nvmlInit_v2(void) { return kSuccess; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  *device = NULL;
  return strcmp(id, "0000:00:00.0") == 0 ? kSuccess : kNotFound;
}
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *millijoules = (now.tv_sec * 10ULL + now.tv_nsec / 100000000) * 10000;
  return kSuccess;
}
int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) {
  *milliwatts = 90000;  // apart from the counter, so that a test can tell which was used
  return kSuccess;
}
int nvmlDeviceGetMemoryInfo(void* device, unsigned long long* total_free_used) {
  static unsigned long long calls;
  total_free_used[2] = 1000000000 + 300000000 * calls++;
  return kSuccess;
}
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, struct Process* processes) {
  processes[0] = (struct Process){1, 700000000};
  processes[1] = (struct Process){getpid(), 500000000};
  *count = getenv("NVML_DOUBLE") ? 1 : 2;
  return kSuccess;
}
