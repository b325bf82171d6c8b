// The timed loop of one stream under load, for python/layerscope/driver/load.py. It is here because Python's
// threads would wait for each other between every two calls. It records nothing, and needs no CUPTI.
#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>

namespace layerscope::load_loop {

// load.py has the same three structures.
struct Copy {
  void* host;
  CUdeviceptr device;
  std::size_t bytes;
};

struct Times {
  float end_ms, copy_in_ms, gpu_ms, copy_out_ms, enqueue_ms;
};

struct Lane {
  CUcontext context;
  CUstream copy_in, compute, copy_out;
  CUgraphExec graph;  // or else `enqueue`, which gives 0 if it fails
  int (*enqueue)();
  const Copy *uploads, *downloads;
  std::size_t upload_count, download_count;
  CUevent origin;                        // of `end_ms`, and the same for every lane
  std::atomic<std::uint64_t>* finished;  // how many inferences each lane has ended, with its warm-up
  std::size_t lane_count, index;
  double warm_up_ms;
  Times* times;
  std::uint64_t room;
  std::atomic<std::uint64_t> count;  // of those after the warm-up
  std::atomic<std::uint64_t> stop;
};

namespace {

constexpr CUresult kEnqueueFailed = CUDA_ERROR_UNKNOWN;

// How many inferences a lane may be ahead of the slowest. A GPU can go on serving the stream that always has
// another copy queued, and leave the others waiting for minutes.
constexpr std::uint64_t kLongestLead = 4;
constexpr std::chrono::microseconds kWaitForOthers{100};

// As in trtexec, an inference is queued while the one before it runs, and its copies have streams of their
// own.
class Loop {
 public:
  explicit Loop(Lane& lane) : lane_(lane) {}

  CUresult run() {
    call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", lane_.context);
    for (Flight& flight : flights_) {
      for (CUevent& mark : flight.marks)
        call<decltype(cuEventCreate)>("cuEventCreate", &mark, CU_EVENT_BLOCKING_SYNC);
    }
    check(wait_(lane_.copy_in, lane_.origin, 0));
    launch(flights_[0]);
    for (std::size_t at = 0; status_ == CUDA_SUCCESS; at = 1 - at) {
      while (is_ahead() && lane_.stop == 0) std::this_thread::sleep_for(kWaitForOthers);
      const bool is_last = lane_.stop != 0;
      if (!is_last) launch(flights_.at(1 - at));
      collect(flights_.at(at), is_last);
      if (is_last) break;
    }
    return status_;
  }

 private:
  enum Mark : std::uint8_t { kInStart, kInEnd, kStart, kEnd, kOutStart, kOutEnd, kMarks };
  struct Flight {
    std::array<CUevent, kMarks> marks{};
    float enqueue_ms = 0;
  };

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }
  template <typename Function, typename... Arguments>
  void call(const char* name, Arguments... arguments) {
    check(find<Function>(name)(arguments...));
  }
  void check(CUresult status) {
    if (status_ == CUDA_SUCCESS) status_ = status;
  }

  [[nodiscard]] bool is_ahead() const {
    const std::uint64_t own = finished_[lane_.index];
    return std::ranges::any_of(finished_, [&](std::uint64_t other) { return other + kLongestLead < own; });
  }

  void launch(Flight& flight) {
    const auto& marks = flight.marks;
    check(record_(marks[kInStart], lane_.copy_in));
    for (const Copy& copy : std::span(lane_.uploads, lane_.upload_count))
      check(upload_(copy.device, copy.host, copy.bytes, lane_.copy_in));
    check(record_(marks[kInEnd], lane_.copy_in));
    check(wait_(lane_.compute, marks[kInEnd], 0));
    check(record_(marks[kStart], lane_.compute));
    const auto before = std::chrono::steady_clock::now();
    if (lane_.graph != nullptr) {
      check(launch_graph_(lane_.graph, lane_.compute));
    } else if (lane_.enqueue() == 0) {
      check(kEnqueueFailed);
    }
    flight.enqueue_ms =
        std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - before).count();
    check(record_(marks[kEnd], lane_.compute));
    check(wait_(lane_.copy_out, marks[kEnd], 0));
    check(record_(marks[kOutStart], lane_.copy_out));
    for (const Copy& copy : std::span(lane_.downloads, lane_.download_count))
      check(download_(copy.host, copy.device, copy.bytes, lane_.copy_out));
    check(record_(marks[kOutEnd], lane_.copy_out));
  }

  // The last one is left out, since the other streams are stopping while it runs.
  void collect(const Flight& flight, bool is_last) {
    const auto& marks = flight.marks;
    check(synchronize_(marks[kOutEnd]));
    ++finished_[lane_.index];
    Times times{.enqueue_ms = flight.enqueue_ms};
    check(elapsed_(&times.end_ms, lane_.origin, marks[kOutEnd]));
    check(elapsed_(&times.copy_in_ms, marks[kInStart], marks[kInEnd]));
    check(elapsed_(&times.gpu_ms, marks[kStart], marks[kEnd]));
    check(elapsed_(&times.copy_out_ms, marks[kOutStart], marks[kOutEnd]));
    if (is_last || times.end_ms < lane_.warm_up_ms || lane_.count == lane_.room) return;
    std::span(lane_.times, lane_.room)[lane_.count] = times;
    ++lane_.count;
  }

  Lane& lane_;
  CUresult status_ = CUDA_SUCCESS;
  std::span<std::atomic<std::uint64_t>> finished_{lane_.finished, lane_.lane_count};
  std::array<Flight, 2> flights_{};
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);
  decltype(cuEventRecord)* record_ = find<decltype(cuEventRecord)>("cuEventRecord");
  decltype(cuStreamWaitEvent)* wait_ = find<decltype(cuStreamWaitEvent)>("cuStreamWaitEvent");
  decltype(cuEventSynchronize)* synchronize_ = find<decltype(cuEventSynchronize)>("cuEventSynchronize");
  decltype(cuEventElapsedTime)* elapsed_ = find<decltype(cuEventElapsedTime)>("cuEventElapsedTime");
  decltype(cuMemcpyHtoDAsync)* upload_ = find<decltype(cuMemcpyHtoDAsync)>("cuMemcpyHtoDAsync_v2");
  decltype(cuMemcpyDtoHAsync)* download_ = find<decltype(cuMemcpyDtoHAsync)>("cuMemcpyDtoHAsync_v2");
  decltype(cuGraphLaunch)* launch_graph_ = find<decltype(cuGraphLaunch)>("cuGraphLaunch");
};

}  // namespace

// Runs until `stop` is set, and gives CUDA's status.
extern "C" [[gnu::visibility("default")]] int layerscope_load_loop(Lane* lane) { return Loop(*lane).run(); }

}  // namespace layerscope::load_loop
