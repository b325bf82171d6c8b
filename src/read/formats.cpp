#include "read/formats.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/diagnosis.hpp"
#include "model/source_graph.hpp"
#include "model/validate.hpp"
#include "read/doctor/read_for_diagnosis.hpp"
#include "read/json.hpp"
#include "read/secrets.hpp"
#include "tensorrt/hosts.hpp"
#include "tensorrt/layer_names.hpp"

namespace layerscope {

namespace {

// Asked in this order: those with a signature first, and last the log, which takes any text.
const std::array kFormats{
    &kEngine,
    &kRecording,
    &kNsysReport,
    &kNsysSqlite,
    &kNvprofSqlite,
    &kXPlane,
    &kOnnxModel,
    &kTrialRecord,
    &kSavedLoad,
    &kSavedBoard,
    &kOwnResult,
    &kEdgeLlmProfile,
    &kSavedProfile,
    &kPerfettoExport,
    &kKinetoTrace,
    &kOnnxRuntimeProfile,
    &kTorchTensorRtTrace,
    &kTensorFlowTrace,
    &kLayerInfo,
    &kExportedTimes,
    &kTrexMetadata,
    &kExportedProfile,
    &kProfilerJson,
    &kNcuCsv,
    &kNsysStats,
    &kNvprofText,
    &kPerfAnalyzer,
    &kTegrastats,
    &kProfilerCsv,
    &kLog,
};

struct UnreadFormat {
  std::string_view magic, cause, remedy;
};

constexpr std::string_view kUnpack = "Unpack it first; of the packed forms only gzip is read";
constexpr auto kUnreadFormats = std::to_array<UnreadFormat>({
    {"PK\x03\x04", "this is a zip archive or a spreadsheet",
     "Unpack it and give the folder, or save the sheet as CSV"},
    {"\xFD"
     "7zXZ",
     "this is xz data", kUnpack},
    {"\x28\xB5\x2F\xFD", "this is zstd data", kUnpack},
    {"7z\xBC\xAF", "this is a 7-Zip archive", "Unpack it, and give the folder"},
    {"BZh", "this is bzip2 data", kUnpack},
    {"\x89PNG", "this is a picture", "Give the text that it shows"},
});

bool is_tar(const Input& input) {
  constexpr std::size_t kMarkAt = 257;
  return input.head().size() > kMarkAt && input.head().substr(kMarkAt).starts_with("ustar");
}

// An archive's first bytes may be those of a file in it.
bool is_packed(const Input& input) {
  return is_tar(input) || std::ranges::any_of(kUnreadFormats, [&](const UnreadFormat& format) {
           return input.head().starts_with(format.magic);
         });
}

[[noreturn]] void refuse_unknown(const Input& input) {
  if (trim(input.head()).empty()) {
    input.fail("", "it is empty", "Check that the tool that wrote it finished, and that it was copied whole");
  }
  for (const UnreadFormat& format : kUnreadFormats) {
    if (input.head().starts_with(format.magic)) input.fail("", format.cause, format.remedy);
  }
  if (is_tar(input)) input.fail("", "this is a tar archive", "Unpack it (tar xf), and give the folder");
  const bool json = !json_head(input).empty();
  if (json) static_cast<void>(JsonDocument(input));  // broken JSON has a better message of its own
  input.fail("", json ? "this JSON is of no known format" : "this is of no known format",
             "Give trtexec's output or exports, a profiler's times, a GPU trace or an ONNX model; "
             "`layerscope record` measures a program");
}

bool has_no_known_format(const Evidence& file) {
  const std::string& format = file.file.format;
  return (format == "text" || format == kNamedNumbers || format == kOwnOutput) && !file.has_measurements();
}

bool says_nothing(const Evidence& file) { return has_no_known_format(file) && !file.log; }

// Any program may print "inference time" or be started by Python, so those prove nothing.
bool is_foreign_text(const Input& input, const Evidence& file) {
  const std::string_view head = input.clean_head();
  if (!has_no_known_format(file) || tensorrt::host_of_log(head) != Host::kUnknown ||
      contains(head, ": Error Code "))
    return false;
  const auto tells = [](const TopicMessages& messages) {
    return messages.weight < Weight::kClue ||
           (messages.topic != topic::kTimed && messages.topic != topic::kConsequence);
  };
  return !file.log || std::ranges::none_of(file.log->runs, [&](const LogRun& run) {
    return run.outcome != LogRun::Outcome::kUnknown || std::ranges::any_of(run.topics, tells);
  });
}

// Whether most of a table's names are those of layers or nodes in another file.
bool is_confirmed(const LayerTable& table, std::span<const Evidence> others) {
  std::unordered_set<std::string_view> known;
  for (const Evidence& other : others) {
    for (const auto* list : {&other.graph, &other.build_graph}) {
      if (!*list) continue;
      for (const Layer& layer : (*list)->layers) known.insert(layer.name);
    }
    if (!other.model) continue;
    for (const SourceNode& node : other.model->nodes) known.insert(node.name);
  }
  return 2 * std::ranges::count_if(table.layers,
                                   [&](const Layer& layer) { return known.contains(layer.name); }) >
         std::ssize(table.layers);
}

// A folder holds all sorts of names with numbers. Gives the files whose times were not taken.
std::vector<std::string> drop_loose_tables(std::vector<Evidence>& files, std::size_t first) {
  std::vector<std::string> dropped;
  for (Evidence& file : std::span(files).subspan(first)) {
    if (!file.times || !file.times->loose || is_confirmed(*file.times, std::span(files).subspan(first)))
      continue;
    dropped.push_back(std::filesystem::path(file.file.path).filename().string());
    file = {.file = {file.file.path, "text"}, .log = file.log};
  }
  files.erase(std::remove_if(files.begin() + static_cast<std::ptrdiff_t>(first), files.end(), says_nothing),
              files.end());
  return dropped;
}

// TensorFlow's profiler writes LOGDIR/plugins/profile/DATE/HOST.xplane.pb. Gives the latest of those folders.
std::optional<std::string> latest_tensorflow_profile(const std::filesystem::path& folder,
                                                     std::vector<std::string>& warnings) {
  std::error_code ignored;
  for (const std::filesystem::path& profiles : {folder / "plugins/profile", folder / "profile", folder}) {
    const std::filesystem::path real = std::filesystem::canonical(profiles, ignored);
    if (real.filename() != "profile" || real.parent_path().filename() != "plugins") continue;
    std::vector<std::string> runs;
    for (const auto& entry : std::filesystem::directory_iterator(profiles, ignored)) {
      if (entry.is_directory(ignored)) runs.push_back(entry.path().string());
    }
    if (runs.empty()) continue;
    std::string latest = *std::ranges::max_element(runs);
    if (runs.size() > 1)
      warnings.push_back(formatted("{} holds {} profiles, and the latest is shown: {}", folder.string(),
                                   runs.size(), latest));
    return latest;
  }
  return std::nullopt;
}

std::vector<std::string> files_in_folder(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    // What `run` and `tune` leave for other programs. A script's trtexec command would pass for a log.
    const bool hidden =
        name.starts_with('.') ||
        is_one_of(name, "reproduce.sh reproduce.py rebuilt.engine calibration.cache model.onnx.data");
    if (std::error_code ignored; !hidden && entry.is_regular_file(ignored))
      paths.push_back(entry.path().string());
  }
  if (error) throw Error(folder, "", "cannot list: " + error.message(), "Check its permissions");
  std::ranges::sort(paths);
  // Older releases put digests of the same events beside it, each named after the host.
  for (const std::string& path : std::vector(paths)) {
    std::string_view host = path;
    if (!consume_suffix(host, "xplane.pb")) continue;
    std::erase_if(paths, [&](const std::string& other) {
      return other != path && other.starts_with(host) &&
             (other.ends_with(".pb") || other.ends_with(".json.gz"));
    });
  }
  return paths;
}

// One file, and for a diagnosis the engines that a config names. In a folder, what says nothing is left out.
void read_file(const Input& input, const Options& options, bool in_folder, std::vector<Evidence>& files) {
  Evidence file = options.diagnosing ? read_for_diagnosis(input) : read_input(input, options);
  if (file.engine && !options.diagnosing) {
    if (in_folder) return;
    input.fail("", "this is an engine, which holds no times",
               "Measure it with `layerscope run FILE`, or check it with `layerscope doctor FILE`");
  }
  if (says_nothing(file) && in_folder) return;
  if (options.diagnosing && !in_folder && is_foreign_text(input, file)) {
    file.unread = true;
    file.warnings.push_back(
        formatted("{}: nothing in it is known as the output of TensorRT or its hosts. If it is a log, keep "
                  "standard error too (2>&1)",
                  input.name()));
  }
  const std::shared_ptr<DeepStreamConfig> config = files.emplace_back(std::move(file)).config;
  if (config) read_named_engines(*config, files);
}

bool may_be_log(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return contains(name, "log") || is_one_of(name.substr(name.rfind('.') + 1), "txt out err");
}

void read_folder(std::string folder, const Options& options, std::vector<Evidence>& files) {
  std::vector<std::string> warnings, unknown;
  folder = latest_tensorflow_profile(folder, warnings).value_or(folder);
  const std::size_t first = files.size();
  bool lost_a_log = false;
  for (const std::string& path : files_in_folder(folder)) {
    const Format* format = nullptr;
    try {
      const Input input = Input::open(path);
      const std::size_t earlier = files.size();
      format = recognise(input);
      const bool is_own = format == &kOwnResult || input.head().starts_with("id,engine,name,mean_ms,");
      if (!is_own && (options.diagnosing || format != nullptr)) read_file(input, options, true, files);
      // Engines, quiet logs and our own results belong in a run's folder.
      const bool expected = input.head().size() < 4 || format == &kEngine || is_own || path.ends_with(".log");
      if (files.size() == earlier && !expected && !options.diagnosing)
        unknown.push_back(path.substr(path.rfind('/') + 1));
    } catch (const Error& refusal) {
      const bool is_loose = format == &kProfilerJson || format == &kProfilerCsv;
      if (!options.diagnosing && !is_loose) throw;
      warnings.push_back(formatted("skipped {}", refusal.what()));
      // What cannot be opened, or inflated, may be the log with the cause.
      lost_a_log =
          lost_a_log || (format == nullptr && may_be_log(path) && !contains(refusal.what(), "it is empty"));
    }
  }
  const std::vector<std::string> loose = drop_loose_tables(files, first);
  if (!loose.empty()) {
    warnings.push_back(
        formatted("{}: nothing proves that these hold layer times, so give them by name if they do: {}",
                  folder, join(loose, ", ")));
  }
  if (files.size() == first) {
    throw Error(folder, "", "the folder holds no file of a known format",
                options.diagnosing ? "Give a log, an engine, a model or a DeepStream config"
                : loose.empty()    ? "Give trtexec's output or exports, a profiler's times or a GPU trace"
                                   : formatted("If {} holds layer times, give it by name", loose.front()));
  }
  files[first].unread = files[first].unread || (lost_a_log && options.diagnosing);
  for (const Evidence& file : files) {
    if (!file.model) continue;
    for (const ExternalData& weights : file.model->external_data) std::erase(unknown, weights.first_name());
  }
  if (!unknown.empty())
    warnings.push_back(formatted("{}: not recognised, so skipped: {}", folder, join(unknown, ", ")));
  extend(files[first].warnings, warnings);
}

// Every output takes these from here, so this is the one place that masks them.
void mask_secrets(Evidence& file) {
  for (std::string* const text : {&file.run.command, &file.run.model}) *text = without_secrets(*text);
  for (auto& [key, value] : file.run.options) value = without_secrets(value);
  for (std::string& warning : file.warnings) warning = without_secrets(warning);
}

void name_layers(Evidence& file) {
  for (const auto member : kLayerTables) {
    auto& table = file.*member;
    if (!table) continue;
    for (Layer& layer : table->layers) {
      if (layer.name.empty()) layer.name = kUnnamedLayer;
      // Only here is it known which file a name is from.
      if (std::cmp_greater(layer.name.size(), 2 * limits::kNesting))
        static_cast<void>(decode_layer_name(layer.name));
    }
  }
}

}  // namespace

const Format* recognise(const Input& input) {
  if (trim(input.head()).empty() || is_packed(input)) return nullptr;
  for (const Format* format : kFormats) {
    if (format->recognise(input)) return format;
  }
  return nullptr;
}

Evidence read_input(const Input& input, const Options& options) {
  const Format* const format = recognise(input);
  if (format == nullptr) refuse_unknown(input);
  Evidence evidence;
  evidence.file = {input.name(), std::string(format->name)};
  try {
    format->read(input, options, evidence);
    name_layers(evidence);
  } catch (const NameTooDeep& fault) {
    throw fault.in(input.name());
  }
  if (evidence.file.format.starts_with("trtexec")) evidence.run.host = Host::kTrtexec;
  if (evidence.file.format.starts_with("profiler")) evidence.run.host = Host::kProgram;
  for (std::string& warning : input.warnings()) evidence.warnings.push_back(std::move(warning));
  for (std::string& warning : evidence.warnings) {
    if (!warning.starts_with(input.name())) warning = formatted("{}: {}", input.name(), warning);
  }
  mask_secrets(evidence);
  if (is_validating()) validate(evidence);
  return evidence;
}

std::vector<Evidence> read_paths(const std::vector<std::string>& paths, const Options& options) {
  std::vector<Evidence> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const auto same = [&](const Evidence& file) {
      return std::filesystem::equivalent(file.file.path, path, ignored);
    };
    if (path != "-" && std::filesystem::is_directory(path, ignored)) {
      read_folder(path, options, files);
    } else if (std::ranges::none_of(files, same)) {
      read_file(Input::open(path), options, false, files);
    }
  }
  return files;
}

}  // namespace layerscope
