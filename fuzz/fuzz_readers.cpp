// One libFuzzer program for every parser. LAYERSCOPE_FUZZ names the target; with none, any input is taken.
// Whatever is read also goes through the analysis and every output, as it would for a user.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "analyze/analyze.hpp"
#include "analyze/diff/diff.hpp"
#include "analyze/groups/groups.hpp"
#include "api/views.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/temp_file.hpp"
#include "measure/remote/results.hpp"
#include "present/export/exports.hpp"
#include "present/export/trex.hpp"
#include "read/deepstream/config.hpp"
#include "read/doctor/deployed_files.hpp"
#include "read/formats.hpp"
#include "read/triton/config.hpp"

namespace layerscope {
namespace {

struct Target {
  std::string_view name, formats;
};

// "doctor-file" stands for what only the doctor reads: engines, UFF and Caffe models, DeepStream configs.
constexpr auto kTargets = std::to_array<Target>({
    {"log", "text"},
    {"layer-info", "layer-info trex-metadata trtexec-times"},
    {"profile-json", "trtexec-profile profiler-json layerscope-profile"},
    {"stages", "stage-report"},
    {"trials", "layerscope-trials"},
    {"load", "layerscope-load layerscope-board tegrastats"},
    {"triton-config", "triton-config"},
    {"message", "message"},
    {"csv", "profiler-csv"},
    {"ncu", "ncu-csv"},
    {"perf-analyzer", "perf-analyzer"},
    {"trace-json", "kineto onnxruntime torch-tensorrt tensorflow perfetto-export"},
    {"trace-text", "nsys-stats nvprof-text"},
    {"sqlite", "nsys-sqlite nvprof-sqlite"},
    {"onnx", "onnx"},
    {"xplane", "tensorflow-xplane"},
    {"recording", "recording"},
    {"doctor-file", "doctor-file"},
});

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "Broken rule: %s\n", rule);
  std::abort();
}

std::string_view format_of(const Input& input) {
  if (read_engine_header(input) || read_legacy_model(input) ||
      (input.is_text() && is_deepstream_config(input)))
    return "doctor-file";
  if (is_triton_config(input)) return "triton-config";
  const Format* const format = recognise(input);
  return format == nullptr ? "" : format->name;
}

bool is_wanted(std::string_view format) {
  static const char* const name = std::getenv("LAYERSCOPE_FUZZ");
  if (format == "nsys-rep") return false;  // reading one starts another program
  if (name == nullptr) return true;
  const auto target =
      std::find_if(kTargets.begin(), kTargets.end(), [](const Target& known) { return known.name == name; });
  require(target != kTargets.end(), "LAYERSCOPE_FUZZ names a target");
  const std::vector<std::string_view> formats = split(target->formats, " ");
  return std::find(formats.begin(), formats.end(), format) != formats.end();
}

void check_sums(const Profile& profile, GroupBy by) {
  double sum = 0;
  double scale = 0;
  for (const Group& group : group_layers(profile, by, 2).groups) sum += group.mean_ms.value_or(0);
  for (const Layer& layer : profile.layers) scale += std::abs(layer.mean_ms.value_or(0));
  require(std::abs(sum - profile.total_ms.value_or(0)) <= (1e-6 * scale) + 1e-300,
          "groups add up to the total");
}

// The outputs cost more than the parsers, so each input gets one of them, which its size picks.
void present(const Profile& profile, std::size_t choice) {
  const ShowChoices choices{static_cast<GroupBy>(choice % kNamesOf<GroupBy>.size()), 2, {}, choice % 5 == 0};
  check_sums(profile, *choices.by);
  const auto has_escape_code = [](const std::string& text) { return contains(text, "\x1b"); };
  switch (choice % 6) {
    case 0:
      for (const ShowChoices& view : {choices, ShowChoices{}, ShowChoices{.all = true}})
        require(!has_escape_code(show_text(profile, view, {.markdown = choice % 4 == 0})),
                "plain text has no escape code");
      break;
    case 1:
      show_json(profile, choices);
      break;
    case 2:
      show_csv(profile, choices);
      break;
    case 3:
      report_html(profile, nullptr);
      break;
    case 4:
      write_perfetto(profile, [](std::string_view) {});
      graph_dot(profile);
      graph_svg(profile);
      trex_files(profile, {});
      break;
    default:
      require(!has_escape_code(diff_text(diff_profiles(profile, profile), {})), "a diff has no escape code");
  }
}

void examine(std::string_view bytes) {
  TempFile file;
  file.write(bytes);
  const Checkup checkup = diagnose({file.path()}, {.dla = true});
  checkup_json(checkup);
  require(!contains(checkup_text(checkup, {}), "\x1b"), "a diagnosis has no escape code");
}

void decode_messages(std::string_view bytes) {
  while (const std::optional<remote::Message> message = remote::decode(bytes)) {
    const std::string again = remote::encode(*message);
    std::string_view rest = again;
    require(remote::decode(rest).value().fields == message->fields, "a message survives the link");
    TrialRequest request;
    request.for_each_field(remote::Unpacker{*message});
    remote::run_result_in(*message);
    remote::record_result_in(*message);
  }
}

// Says whether the input was for the chosen target.
bool exercise(std::string_view bytes) {
  bool wanted = false;
  try {
    if (std::getenv("LAYERSCOPE_FUZZ") != nullptr && is_wanted("message")) {
      wanted = true;
      decode_messages(bytes);
      return true;
    }
    const Input input = Input::from_bytes("input", std::string(bytes));
    const std::string_view format = format_of(input);
    wanted = is_wanted(format);
    if (!wanted) return false;
    if (format == "triton-config")
      require(read_triton_config(input).instances > 0, "a model has an instance");
    if (format == "doctor-file" || format == "onnx" || (format == "text" && bytes.size() % 2 == 0))
      examine(bytes);
    const Profile profile = analyze({read_input(input, {})}, {});
    require_layers(profile);
    present(profile, bytes.size());
    check_text(check(profile, {.p99_ms = 1, .throughput = 1}), {});
  } catch (const Error& refusal) {  // any other exception would reach the user as a riddle
    require(*refusal.what() != 0, "a refusal says why");
  }
  return wanted;
}

}  // namespace
}  // namespace layerscope

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  return setenv("LAYERSCOPE_VALIDATE", "1", 1);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr int kKeepOutOfCorpus = -1;
  return layerscope::exercise({reinterpret_cast<const char*>(data), size}) ? 0 : kKeepOutOfCorpus;
}
