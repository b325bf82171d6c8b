#include "analyze/doctor/advice.hpp"

#include <algorithm>
#include <array>

#include "analyze/doctor/user_command.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::array<std::string_view, 4> kShapeFlags = {"--minShapes", "--optShapes", "--maxShapes",
                                                         "--shapes"};

// Corrections that only add a flag to trtexec.
struct AddedFlag {
  std::string_view topic, flag;  // for tensorrt::Setup::advise
};
constexpr auto kAddedFlags = std::to_array<AddedFlag>({
    {"dla-fallback", "--allowGPUFallback"},
    {"enqueue-bound", "[[<cuda-graph>]]"},
    {"profiler-overhead", "[[<separate-profile-run>]]"},
    {"unstable-timing", "[[<spin-wait>]]"},
    {"no-implementation", "--verbose"},
    {"unknown-error", "--verbose"},
    {"unknown-cause", "--verbose"},
});

void raise_workspace(const Verdict& verdict, const tensorrt::Setup& setup, UserCommand& command) {
  constexpr double kMiB = 1 << 20;
  constexpr double kMostMiB = 1 << 20;
  const std::string given = command.has("--workspace")
                                ? command.value("--workspace")
                                : std::string(after(command.value("--memPoolSize"), "workspace:"));
  const double needed =
      std::max(parse_number(verdict.value("bytes")).value_or(0) / kMiB,
               2 * parse_number(given.substr(0, given.find_first_not_of("0123456789."))).value_or(0));
  int mib = 2048;
  while (mib < std::min(needed, kMostMiB)) mib *= 2;
  // The banner has had a version since 8.0, so a log with none is older.
  if (setup.release().has(tensorrt::Feature::kMemoryPools) || command.has("--memPoolSize")) {
    command.remove("--workspace");
    command.replace("--memPoolSize", formatted("--memPoolSize=workspace:{}", mib));
  } else {
    command.replace("--workspace", formatted("--workspace={}", mib));
  }
}

void add_shapes(const Verdict& verdict, UserCommand& command) {
  const std::vector<std::string>& inputs = verdict.values("input");
  std::vector<std::string> shapes;
  for (const std::string& input : inputs) shapes.push_back(input + ":SHAPE");
  if (shapes.empty()) shapes.emplace_back("INPUT:SHAPE");
  for (const std::string_view flag : kShapeFlags) {
    const bool wanted = (flag == "--shapes") == command.has("--loadEngine");
    if (wanted && !command.has(flag)) command.append(formatted("{}={}", flag, join(shapes, ",")));
  }
}

void correct_trtexec(const Verdict& verdict, const tensorrt::Setup& setup, UserCommand& command) {
  const std::string_view topic = verdict.topic;
  const std::string engine = command.value("--loadEngine");
  if (topic == "missing-plugin") {
    command.append(replace_all(setup.advise("[[<plugins>]]"), "LIB", kPluginPlaceholder));
  } else if (topic == "unknown-option") {
    mend_options(verdict.values("option"), command);
  } else if (topic == "workspace-too-small" && engine.empty() && setup.limits_workspace()) {
    raise_workspace(verdict, setup, command);
  } else if (topic == "missing-profile") {
    add_shapes(verdict, command);
  } else if (topic == "bad-input-name" && verdict.details.contains("static")) {
    for (const std::string_view flag : kShapeFlags) command.remove(flag);
  } else if (topic == "dla-unavailable") {
    command.remove("--useDLACore");
    command.remove("--allowGPUFallback");
  } else if ((topic == "out-of-memory" && verdict.severity == Severity::kError) ||
             (topic == "precision-fallback" && verdict.details.contains("tensor"))) {
    if (const std::string flag = setup.advise("[[<fp16>]]"); engine.empty() && !flag.empty())
      command.append(flag);
  } else if (topic.ends_with("-mismatch") && verdict.severity == Severity::kError && !engine.empty()) {
    command.replace("--loadEngine", "--onnx=/path/to/model.onnx");
    command.replace("--saveEngine", "--saveEngine=" + engine);
  }
  for (const AddedFlag& row : kAddedFlags) {
    const std::string flag = row.topic == topic ? setup.advise(row.flag) : "";
    if (flag.starts_with("--") && !command.has(flag)) command.append(flag);
    if (flag.starts_with("drop ")) command.remove(after(flag, "drop "));
  }
}

void correct_other_program(const Verdict& verdict, UserCommand& command) {
  if (verdict.topic != "missing-plugin" || command.words().empty() || command.runs("deepstream")) return;
  if (command.runs("polygraphy") || command.runs("layerscope")) {
    command.append("--plugins");
    command.append(std::string(kPluginPlaceholder));
  } else {
    command.prepend(formatted("LD_PRELOAD={}", kPluginPlaceholder));
  }
}

std::string inquiry(const Verdict& verdict, const tensorrt::Release& release, const UserCommand& command) {
  const std::string_view topic = verdict.topic;
  const std::string model = command.value("--onnx");
  const std::string engine = command.value("--loadEngine");
  if (topic == "corrupt-engine" && !engine.empty()) return "layerscope doctor " + path_operand(engine);
  if (topic == "driver-too-old" || topic == "no-gpu" || topic == "missing-library")
    return "layerscope doctor";
  if (topic == "engine-not-found" && verdict.details.contains("file"))
    return "ls -l " + path_operand(verdict.value("file"));
  if (model.empty()) return "";
  if (topic == "non-constant-input") {
    return formatted("polygraphy surgeon sanitize {} --fold-constants -o folded.onnx", path_operand(model));
  }
  if (topic == "bad-input-name") return "polygraphy inspect model " + path_operand(model);
  const bool parser = topic == "unsupported-op" || topic == "unsupported-dtype" ||
                      topic == "unreadable-onnx" || topic == "asymmetric-quantization";
  if (!parser) return "";
  const tensorrt::Version version = release.version();
  const std::string checked = release.is_rtx() ? "rtx" : formatted("{}.{}", version.major, version.minor);
  return "layerscope doctor " + path_operand(model) + (version.major >= 7 ? " --tensorrt " + checked : "");
}

}  // namespace

std::string next_command(const Verdict& verdict, const LogRun& run, const tensorrt::Setup& setup) {
  const UserCommand given(run.command);
  UserCommand corrected = given;
  if (setup.host() == Host::kTrtexec && !given.words().empty()) {
    correct_trtexec(verdict, setup, corrected);
  } else {
    correct_other_program(verdict, corrected);
  }
  if (corrected.words() != given.words()) return corrected.text();
  return inquiry(verdict, setup.release(), given);
}

}  // namespace layerscope
