#include <utility>

#include "base/lists.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "base/system.hpp"
#include "base/temp_file.hpp"
#include "measure/machine/machine.hpp"
#include "measure/run/driver.hpp"
#include "measure/run/trtexec.hpp"

namespace layerscope {
namespace {

constexpr int kProbeSeconds = 30;

// Runs on Python 3.6 too. The working directory is dropped from the path, so that nothing in it is imported.
constexpr std::string_view kPythonProbe = R"(import sys
sys.path = [folder for folder in sys.path if folder]
print("version %d.%d.%d" % sys.version_info[:3])
for folder in sys.path: print("folder " + folder)
sys.stdout.flush()
for name in "tensorrt", "tensorrt_bindings", "tensorrt_rtx", "tensorrt_rtx_bindings":
    try:
        if name.endswith("_bindings"): __import__(name.replace("_bindings", "_libs"))
        print("bindings %s %s" % (name, __import__(name).__version__))
        break
    except Exception as error:
        absent = isinstance(error, ImportError) and error.name in (name, name.replace("_bindings", "_libs"))
        if not absent or "No module" not in str(error): print("problem import %s: %s" % (name, error))
)";

struct ProbeAnswer {
  ProcessEnd end;
  std::string output;
};

ProbeAnswer ask_program(std::vector<std::string> command) {
  const TempFile log;
  const ProcessEnd end =
      run_process({.command = std::move(command), .log_path = log.path(), .silence_limit_s = kProbeSeconds});
  return {end, small_file(log.path())};
}

void ask_nvidia_smi(Machine& machine) {
  if (find_program("nvidia-smi").empty()) return;
  const ProbeAnswer overview = ask_program({"nvidia-smi"});
  if (!overview.end.succeeded()) {
    machine.driver_problem =
        overview.output.empty() ? overview.end.describe() : std::string(before(trim(overview.output), "\n"));
    return;
  }
  machine.driver_cuda = before(trim(after(overview.output, "CUDA Version:")), " ");
  if (machine.driver_cuda.empty())
    machine.driver_cuda = before(trim(after(overview.output, "CUDA UMD Version:")), " ");
  if (machine.driver_cuda == "N/A") machine.driver_cuda.clear();
  const std::string query = "--query-gpu=name,driver_version,memory.total";
  ProbeAnswer list = ask_program({"nvidia-smi", query + ",compute_cap", "--format=csv,noheader,nounits"});
  // Older drivers refuse the whole query over the last field.
  if (!list.end.succeeded()) list = ask_program({"nvidia-smi", query, "--format=csv,noheader,nounits"});
  for (const std::string_view line : split(list.output, "\n")) {
    const std::vector<std::string_view> fields = split(line, ", ");
    if (fields.size() < 3) continue;
    GpuFacts& gpu = machine.gpus.emplace_back();
    gpu.name = fields[0];
    if (parse_number(before(fields[1], "."))) machine.driver = fields[1];
    if (const auto mib = parse_number(fields[2])) gpu.memory_bytes = *mib * 1024 * 1024;
    if (fields.size() > 3 && parse_number(fields[3])) gpu.compute_capability = trim(fields[3]);
  }
}

// Containers may lack nvidia-smi, and Jetsons before JetPack 6 have none.
void read_driver_files(Machine& machine) {
  const std::string module = small_file("/proc/driver/nvidia/version");
  for (const std::string_view word : split_words(before(module, "\n"))) {
    if (machine.driver.empty() && contains(word, ".") && all_digits(before(word, "."))) machine.driver = word;
  }
  const std::string tegra = small_file("/etc/nv_tegra_release");  // "# R35 (release), REVISION: 4.1, …"
  if (!tegra.empty()) {
    machine.jetson_release = std::string(before(after(tegra, "# "), " ")) + "." +
                             std::string(before(after(tegra, "REVISION: "), ","));
    const std::string board = small_file("/proc/device-tree/model");
    if (machine.gpus.empty())
      machine.gpus.emplace_back().name = board.empty() ? "Jetson" : board.substr(0, board.find('\0'));
  }
  // The kernel lists the host's GPUs even in a container that was given none.
  if (!machine.gpus.empty() || !machine.driver_problem.empty() || paths_matching("/dev/nvidia[0-9]*").empty())
    return;
  for (const std::string& file : paths_matching("/proc/driver/nvidia/gpus/*/information")) {
    machine.gpus.emplace_back().name = trim(before(after(small_file(file), "Model:"), "\n"));
  }
}

// Settles on the first Python that has TensorRT, as `run` does. Gives the module folders of all that were
// asked.
std::vector<std::string> ask_pythons(Machine& machine) {
  std::vector<std::string> folders;
  for (const std::string& python : likely_pythons()) {
    const ProbeAnswer answer = ask_program({python, "-c", std::string(kPythonProbe)});
    std::string version;
    for (std::string_view line : split(answer.output, "\n")) {
      if (consume(line, "version ")) {
        version = line;
      } else if (consume(line, "folder ")) {
        if (!is_among(folders, line)) folders.emplace_back(line);
      } else if (consume(line, "bindings ")) {
        machine.bindings = line;
      } else if (consume(line, "problem ") && machine.bindings_problem.empty()) {
        machine.bindings_problem = line;
      }
    }
    if (!answer.end.succeeded() && machine.bindings_problem.empty())
      machine.bindings_problem = python + " " + answer.end.describe();
    if (machine.python.empty() || !machine.bindings.empty()) {
      machine.python = python;
      machine.python_version = version;
    }
    if (!machine.bindings.empty()) break;
  }
  return folders;
}

}  // namespace

Machine probe_machine() {
  Machine machine;
  ask_nvidia_smi(machine);
  read_driver_files(machine);
  find_installations(ask_pythons(machine), machine);
  machine.trtexec = find_trtexec();
  return machine;
}

}  // namespace layerscope
