#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/process.hpp"
#include "base/temp_file.hpp"
#include "record/schedule.hpp"

namespace layerscope {

struct InjectionRequest {
  std::string folder;              // must exist; each process writes PID.lsrec there
  std::vector<std::string> cupti;  // from find_cupti
  // With `begin = recording::kNever`, nothing is recorded until the child calls the library's
  // `int layerscope_record_switch(int on)`. The library's path is in its CUDA_INJECTION64_PATH.
  recording::Schedule schedule{};
};

// What makes a child process record itself. Keep it until the child has ended: it owns the library's file.
struct Injection {
  Environment environment;
  std::string problem;  // why nothing can be recorded, and what to do; the environment is then empty
  std::shared_ptr<ScratchFolder> library_folder;
};

// An empty `cupti` is no problem here, since the program may bring its own.
Injection prepare_injection(const InjectionRequest& request);

// The library alone, for its load loop. It sets `problem` if the path is of no use.
std::string unpack_library(const std::string& output_folder, Injection& injection);

// The recordings in a folder, sorted.
std::vector<std::string> recordings_in(const std::string& folder);

}  // namespace layerscope
