#include "measure/record/injection.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "base/system.hpp"
#include "base/temp_file.hpp"
#include "record/variables.hpp"

namespace layerscope {
namespace embedded {
std::string_view recorder_library();  // empty in a build without NVIDIA's headers
}

namespace {

constexpr const char* kCudaInjection = "CUDA_INJECTION64_PATH";
constexpr const char* kNvtxInjection = "NVTX_INJECTION64_PATH";

// Empty if no folder will both hold the library and let it run.
std::string write_library(const std::string& output_folder, Injection& injection) {
  for (const std::string& parent : {temp_folder(), std::string("/var/tmp"), output_folder}) {
    struct statvfs mount{};
    if (statvfs(parent.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) != 0) continue;
    const auto folder = std::make_shared<ScratchFolder>(parent);
    if (folder->path().empty()) continue;
    std::string path = folder->path() + "/liblayerscope_recorder.so";
    try {
      write_file(path, embedded::recorder_library());
    } catch (const Error&) {
      continue;
    }
    // A server may change user before it starts CUDA.
    chmod(folder->path().c_str(), 0755);
    chmod(path.c_str(), 0644);
    injection.library_folder = folder;
    return path;
  }
  return "";
}

}  // namespace

std::string unpack_library(const std::string& output_folder, Injection& injection) {
  if (const std::string own = variable("LAYERSCOPE_RECORDER"); !own.empty()) {
    if (access(own.c_str(), R_OK) != 0)
      injection.problem = formatted("LAYERSCOPE_RECORDER names {}, which cannot be read.", quoted_name(own));
    return std::filesystem::absolute(own).string();
  }
  if (embedded::recorder_library().empty()) {
    injection.problem =
        "This Layerscope was built without NVIDIA's headers. Run `pip install nvidia-cuda-cupti "
        "nvidia-cuda-runtime "
        "nvidia-cuda-crt nvidia-nvtx` and build it again.";
    return "";
  }
  std::string path = write_library(output_folder, injection);
  if (path.empty())
    injection.problem =
        "No temporary folder has room for the recorder and lets it run. Set TMPDIR to one that does.";
  return path;
}

Injection prepare_injection(const InjectionRequest& request) {
  Injection injection;
  for (const char* name : {kCudaInjection, kNvtxInjection}) {
    if (!variable(name).empty()) {
      injection.problem = formatted("Another profiler is attached: {} is set. Use one at a time.", name);
      return injection;
    }
  }
  const std::string folder = std::filesystem::absolute(request.folder).string();
  const std::string library = unpack_library(folder, injection);
  if (!injection.problem.empty()) return injection;

  const recording::Schedule& when = request.schedule;
  injection.environment = {
      {kCudaInjection, library},
      {kNvtxInjection, library},
      {recording::kFolderVariable, folder},
      {recording::kCuptiVariable, join(request.cupti, ":")},
      {recording::kScheduleVariable,
       formatted("{} {} {} {} {:d} {:d} {:d}", when.begin, when.end, when.window, when.period, when.rests,
                 when.stages, when.functions)},
  };
  return injection;
}

std::vector<std::string> recordings_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    // On a full disk a file can be made but not begun.
    const bool is_begun = entry.file_size(ignored) >= sizeof(recording::FileHeader);
    if (entry.path().extension() == recording::kExtension && is_begun) paths.push_back(entry.path().string());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace layerscope
