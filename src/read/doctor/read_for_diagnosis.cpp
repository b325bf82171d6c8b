#include "read/doctor/read_for_diagnosis.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "model/diagnosis.hpp"
#include "read/deepstream/config.hpp"
#include "read/doctor/deployed_files.hpp"
#include "read/doctor/scan_log.hpp"
#include "read/formats.hpp"
#include "read/json.hpp"

namespace layerscope {
namespace {

// Past this, the readers of times get only a log's two ends.
constexpr std::uint64_t kHugeLogBytes = 16U << 20U;

bool mentions_times(const LogScan& log) {
  return std::ranges::any_of(log.runs, [](const LogRun& run) { return run.find(topic::kTimed) != nullptr; });
}

// A table that cannot be read must not hide the failure printed beside it.
Evidence read_text(const Input& input) {
  Evidence scanned;
  scanned.file = {input.name(), "text"};
  scan_log(input, scanned);
  const bool huge = scanned.log && input.stored_size() > kHugeLogBytes;
  scanned.warnings = input.warnings();
  scanned.unread = !scanned.warnings.empty();  // a gzip stream that ends early
  if (huge && !mentions_times(*scanned.log)) return scanned;
  try {
    Evidence file = read_input(huge ? ends_of_log(input) : input, {});
    // Another tool's report may quote its program's output, whose errors are not the report's.
    if (file.log) file.log = scanned.log;
    file.unread = scanned.unread;
    return file;
  } catch (const Error& error) {
    if (!scanned.log) throw;
    scanned.warnings.emplace_back(error.what());
    return scanned;
  }
}

Evidence described(const Input& input, std::string_view format, Evidence evidence) {
  evidence.file = {input.name(), std::string(format)};
  evidence.warnings = input.warnings();
  return evidence;
}

}  // namespace

Evidence read_for_diagnosis(const Input& input) {
  const Format* const format = recognise(input);
  if (format == &kEngine) return read_input(input, {});
  if (const auto model = read_legacy_model(input))
    return described(input, model->caffe ? "caffe" : "uff", {.legacy_model = model});
  if (const auto wrong = as_wrong_file(input, false))
    return described(input, wrong->kind.format, {.wrong = wrong});
  // Some servers log in JSON.
  if (input.is_text() && (json_head(input).empty() || format == nullptr || format == &kLog)) {
    if (!is_deepstream_config(input)) return read_text(input);
    return described(input, "deepstream-config",
                     {.config = std::make_shared<DeepStreamConfig>(read_deepstream_config(input))});
  }
  try {
    return read_input(input, {});
  } catch (const Error& error) {
    if (format != &kOnnxModel) throw;
    return described(input, "onnx", {.wrong = WrongFile{{}, true, error.what()}});
  }
}

void read_named_engines(const DeepStreamConfig& config, std::vector<Evidence>& files) {
  for (const InferenceElement& element : config.elements) {
    const ConfigSetting* engine = element.find("model-engine-file");
    if (!element.enabled || engine == nullptr || !engine->exists) continue;
    const Input input = Input::open(engine->path);
    const std::optional<WrongFile> wrong =
        kEngine.recognise(input) ? std::nullopt : as_wrong_file(input, true);
    files.push_back(wrong ? described(input, wrong->kind.format, {.wrong = wrong}) : read_input(input, {}));
  }
}

}  // namespace layerscope
