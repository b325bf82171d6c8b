#include "measure/run/counters.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "base/system.hpp"
#include "read/formats.hpp"
#include "read/input.hpp"

namespace layerscope {
namespace {

// Every chip from Volta on has these.
constexpr std::string_view kCommonMetrics =
    "gpu__time_duration.sum,lts__t_bytes.sum,launch__waves_per_multiprocessor,"
    "sm__throughput.avg.pct_of_peak_sustained_elapsed,"
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed,"
    "sm__warps_active.avg.pct_of_peak_sustained_active,"
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";

// The names are from `ncu --query-metrics`. A GPU that shares the CPU's memory has none.
std::string_view dram_metrics(std::string_view capability) {
  if (is_one_of(capability, "7.2 8.7 10.1 11.0 12.1")) return "";
  return capability == "12.0" ? ",dram__bytes_op_read.sum,dram__bytes_op_write.sum"
                              : ",dram__bytes_read.sum,dram__bytes_write.sum";
}

std::string find_ncu() {
  for (const std::string& name :
       {std::string("ncu"), variable("CUDA_HOME") + "/bin/ncu", std::string("/usr/local/cuda/bin/ncu")}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  return "";
}

std::string why_ncu_failed(std::string_view said, const ProcessEnd& end) {
  if (contains(said, "driver resource was unavailable") && !contains(said, "ERR_NVGPUCTRPERM"))
    return "another tool is using them. Stop it; for DCGM, run `dcgmi profile --pause`";
  if (contains(said, "ERR_NVGPUCTRPERM") || contains_nocase(said, "insufficient privilege")) {
    return "the driver lets only an administrator read them. Run this with sudo, or start the container with "
           "--cap-add SYS_ADMIN. To allow every user, put `options nvidia "
           "NVreg_RestrictProfilingToAdminUsers=0` in "
           "/etc/modprobe.d/nvidia-profiling.conf, and reboot";
  }
  std::string_view first = trim(before(after(said, "==ERROR=="), "\n"));
  consume_suffix(first, ".");
  return formatted("ncu {}{}{} (see {}/counters.log)",
                   end.succeeded() ? "profiled no kernel" : end.describe(), first.empty() ? "" : ": ", first,
                   run_files::kFailed);
}

bool holds_counters(const std::string& path) {
  try {
    return read_input(Input::open(path), {}).counted.has_value();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string read_counters(const RunJob& job, const WorkFolder& folder, Driver& driver) {
  const std::string ncu = find_ncu();
  if (ncu.empty()) return "that needs Nsight Compute, which comes with the CUDA toolkit. Put its ncu on PATH";
  write_stderr("Reading the counters with Nsight Compute\n");
  const std::string csv = folder.file(run_files::kCounters);
  const std::string log_name = formatted("{}/counters.log", run_files::kFailed);
  const std::string log = folder.file(log_name);
  const std::string capability =
      read_input(Input::open(folder.file(run_files::kFacts)), {}).run.gpu.compute_capability;
  for (std::string_view dram = dram_metrics(capability);; dram = "") {
    // Replaying the program, and not each kernel, leaves caches and clocks as an inference finds them.
    std::vector<std::string> command{ncu,
                                     "--csv",
                                     "--nvtx",
                                     "--print-units=base",
                                     "--profile-from-start=off",
                                     "--replay-mode=application",
                                     "--cache-control=none",
                                     "--clock-control=none",
                                     "--log-file=" + replace_all(csv, "%", "%%"),
                                     formatted("--metrics={}{}", kCommonMetrics, dram)};
    extend(command, driver.command_for("counters"));
    const ProcessEnd end =
        run_process({.command = command, .log_path = log, .silence_limit_s = job.silence_limit_s(false)});
    std::error_code ignored;
    if (end.succeeded() && holds_counters(csv)) {
      std::filesystem::remove(log, ignored);
      return "";
    }
    const std::string said = folder.text_of(run_files::kCounters) + folder.text_of(log_name);
    std::filesystem::remove(csv, ignored);
    write_file(log, said);
    if (dram.empty() || !contains(said, "Failed to find metric")) return why_ncu_failed(said, end);
  }
}

}  // namespace layerscope
