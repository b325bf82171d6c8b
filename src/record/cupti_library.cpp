#include "record/cupti_library.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "record/nvml.hpp"
#include "record/shared_library.hpp"
#include "record/variables.hpp"

namespace layerscope::recording {
namespace {

// The path of a library in this process whose file name starts with `prefix`, or nothing.
std::string loaded_library(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    const char* found;
  } search{prefix, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        const std::string_view path = library->dlpi_name;
        if (path.substr(path.rfind('/') + 1, state.prefix.size()) != state.prefix) return 0;
        state.found = library->dlpi_name;
        return 1;
      },
      &search);
  return search.found;
}

// 12 for libcupti.so.12, and 0 where the name does not say.
long cuda_major(const std::string& path) {
  const std::size_t mark = path.rfind(".so.");
  const long number = mark == std::string::npos ? 0 : std::strtol(path.c_str() + mark + 4, nullptr, 10);
  return number < 100 ? number : 0;  // the file behind the link is named after a year
}

// The newest CUDA that the driver runs, or 0.
long driver_major() {
  int (*get_version)(int*) = nullptr;
  int version = 0;
  if (find_symbol(cuda_driver(), "cuDriverGetVersion", get_version)) get_version(&version);
  return version / 1000;
}

// The compute capability of the newest GPU as 10 x major + minor, or 0. CUDA cannot say while it is starting.
int newest_gpu() {
  const Nvml nvml;
  unsigned count = 0;
  int newest = 0;
  if (!nvml.is_loaded || nvml.start() != 0 || nvml.count_devices(&count) != 0) return 0;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    int major = 0;
    int minor = 0;
    if (nvml.device_at(index, &device) == 0) nvml.capability(device, &major, &minor);
    newest = std::max(newest, (10 * major) + minor);
  }
  return newest;
}

// A CUPTI from before the GPU's time does not refuse it: 11.4 took the whole program down on an H200.
bool predates_gpu(std::uint32_t version) {
  struct Support {
    int capability;
    std::uint32_t first_version;
  };
  // The CUDA release that added each architecture, as cupti_version.h numbers it: 11.0, 11.1, 11.8, 12.8.
  constexpr std::array<Support, 4> kSupport{{{80, 13}, {86, 14}, {89, 18}, {100, 26}}};
  if (version >= kSupport.back().first_version) return false;
  const int gpu = newest_gpu();
  return std::any_of(kSupport.begin(), kSupport.end(), [&](const Support& row) {
    return gpu >= row.capability && version < row.first_version;
  });
}

// The command's list, with those of the program's own CUDA release first.
std::vector<std::string> candidates() {
  std::vector<std::string> paths;
  const char* list = std::getenv(kCuptiVariable);
  for (std::string_view rest = list == nullptr ? "" : list; !rest.empty();) {
    const std::size_t length = std::min(rest.find(':'), rest.size());
    paths.emplace_back(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  long wanted = cuda_major(loaded_library("libcudart"));
  if (wanted == 0) wanted = driver_major();
  std::stable_partition(paths.begin(), paths.end(),
                        [&](const auto& path) { return cuda_major(path) == wanted; });
  return paths;
}

}  // namespace

std::string Cupti::open() {
  // Two copies in one process would both claim the driver.
  if (const std::string own = loaded_library("libcupti"); !own.empty()) {
    const bool usable = load(own, RTLD_NOLOAD) && !predates_gpu(version);
    return usable ? "" : "the program's own CUPTI, " + own + ", is too old for this GPU";
  }
  const long newest = driver_major();
  std::string refused;
  for (const std::string& file : candidates()) {
    if (newest != 0 && cuda_major(file) > newest) {
      refused = file + " needs a newer driver";
    } else if (!load(file, 0)) {
      refused = file + " cannot be loaded";
    } else if (predates_gpu(version)) {
      refused = file + " is too old for this GPU";
    } else {
      return "";
    }
  }
  const std::string release = std::to_string(newest);
  const std::string wheel = newest >= 13 ? "nvidia-cuda-cupti" : "nvidia-cuda-cupti-cu" + release;
  return (refused.empty() ? "no CUPTI library was found" : refused) + "; install the CUDA toolkit's CUPTI" +
         (newest >= 11 ? " or run `pip install " + wheel + "`" : "");
}

bool Cupti::load(const std::string& file, int flags) {
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL | flags);
  const auto find = [&](const char* name, auto& function) { return find_symbol(library, name, function); };
  path = file;
  find("cuptiGetGraphNodeId", get_graph_node_id);
  find("cuptiActivityRegisterTimestampCallback", register_clock);
  return find("cuptiGetVersion", get_version) && find("cuptiGetResultString", get_result_string) &&
         find("cuptiGetTimestamp", get_timestamp) && find("cuptiSubscribe", subscribe) &&
         find("cuptiEnableCallback", enable_callback) && find("cuptiGetCallbackName", get_callback_name) &&
         find("cuptiActivityRegisterCallbacks", register_buffers) && find("cuptiActivityEnable", enable) &&
         find("cuptiActivityDisable", disable) && find("cuptiActivityFlushAll", flush_all) &&
         find("cuptiActivityGetNextRecord", next_record) &&
         find("cuptiActivityGetNumDroppedRecords", count_dropped) && get_version(&version) == CUPTI_SUCCESS;
}

std::string Cupti::describe(CUptiResult result) const {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || result == CUPTI_ERROR_MAX_LIMIT_REACHED) {
    return "another profiler or a debugger is using CUPTI, which serves one at a time";
  }
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    return "CUPTI needs root here, as it does on a Jetson (error 35), so run layerscope itself under sudo -E";
  }
  const char* name = nullptr;
  get_result_string(result, &name);
  return path + " answered " + (name == nullptr ? std::to_string(result) : name) +
         "; it may be too old for this GPU or too new for its driver, so name another with --cupti";
}

}  // namespace layerscope::recording
