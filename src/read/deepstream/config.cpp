#include "read/deepstream/config.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/deepstream/groups.hpp"
#include "read/lines.hpp"

namespace layerscope {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// The tables follow DeepStream's gstnvinfer_property_parser and nvdsinfer_model_builder.
constexpr std::array kModelKeys{"onnx-file"sv, "model-file"sv, "uff-file"sv, "tlt-encoded-model"sv,
                                "custom-network-config"sv};
constexpr std::array kOtherPathKeys{"model-engine-file"sv, "proto-file"sv,     "custom-lib-path"sv,
                                    "int8-calib-file"sv,   "labelfile-path"sv, "mean-file"sv,
                                    "config-file"sv};
constexpr std::array kNetworkModes{"fp32"sv, "int8"sv, "fp16"sv, "best"sv};
// What deepstream-app sets on the element, where it wins over the nvinfer config.
constexpr std::array kElementKeys{"config-file"sv, "model-engine-file"sv, "batch-size"sv, "gpu-id"sv};

// Relative paths start at the config's real folder, after links are followed.
void resolve_paths(ConfigSettings& settings, const std::string& config) {
  std::error_code error;
  const fs::path folder = fs::canonical(config, error).parent_path();
  const auto resolve = [&](std::string_view key) {
    const auto found = settings.find(key);
    if (found == settings.end()) return;
    ConfigSetting& setting = found->second;
    if (setting.value.empty()) {
      settings.erase(found);
      return;
    }
    const fs::path path = folder / setting.value;
    setting.exists = fs::is_regular_file(path, error);
    // Dropping ".." by its spelling is wrong after a link.
    const fs::path tidy = path.lexically_normal();
    setting.path = (!setting.exists || fs::equivalent(path, tidy, error) ? tidy : path).string();
  };
  std::for_each(kModelKeys.begin(), kModelKeys.end(), resolve);
  std::for_each(kOtherPathKeys.begin(), kOtherPathKeys.end(), resolve);
}

[[noreturn]] void refuse_setting(const ConfigSetting& setting, std::string_view key,
                                 std::string_view remedy) {
  throw Error(setting.file, line_place(setting.line), formatted("{} is {}", key, quoted_name(setting.value)),
              remedy);
}

bool is_config_count(std::optional<std::int64_t> number) {
  return number && *number >= 0 && *number <= std::numeric_limits<std::int32_t>::max();
}

std::int64_t count_in(const ConfigSettings& settings, std::string_view key, std::int64_t otherwise) {
  const auto found = settings.find(key);
  if (found == settings.end()) return otherwise;
  const ConfigSetting& setting = found->second;
  if (!is_config_count(setting.integer)) refuse_setting(setting, key, "Give a whole number, 0 or more");
  return setting.integer.value_or(otherwise);
}

std::vector<std::int64_t> input_shape_of(const InferenceElement& element) {
  const ConfigSetting* dims = element.find("infer-dims");
  if (dims == nullptr) return {};
  std::vector<std::int64_t> shape;
  for (const std::string_view part : split(before(dims->value, "#"), ";")) {
    if (trim(part).empty()) continue;
    const auto size = parse_integer(part);
    if (!is_config_count(size)) refuse_setting(*dims, "infer-dims", "Write it as 3;640;640");
    shape.push_back(size.value_or(0));
  }
  // infer-dims is always C;H;W, and order 1 is NHWC.
  if (shape.size() == 3 && count_in(element.settings, "network-input-order", 0) == 1)
    std::rotate(shape.begin(), shape.begin() + 1, shape.end());
  return shape;
}

// A library that builds the engine itself, as for a TAO model, may set its own scales.
bool lacks_int8_scales(const InferenceElement& element) {
  const ConfigSetting* calibration = element.find("int8-calib-file");
  return (element.asked_precision == "int8" || element.asked_precision == "best") &&
         (calibration == nullptr || !calibration->exists) &&
         element.find("engine-create-func-name") == nullptr && element.find("tlt-encoded-model") == nullptr;
}

void interpret(InferenceElement& element) {
  const ConfigSettings& settings = element.settings;
  element.batch = std::max<std::int64_t>(count_in(settings, "batch-size", 1), 1);
  element.gpu = count_in(settings, "gpu-id", 0);
  const auto mode = static_cast<std::size_t>(count_in(settings, "network-mode", 0));
  element.asked_precision = mode < kNetworkModes.size() ? kNetworkModes.at(mode) : "";
  element.precision = lacks_int8_scales(element) ? "fp16" : element.asked_precision;
  element.strongly_typed = count_in(settings, "strongly-typed", 0) != 0;
  if (count_in(settings, "enable-dla", 0) != 0) element.dla_core = count_in(settings, "use-dla-core", 0);
  element.input_shape = input_shape_of(element);
  for (const std::string_view key : kModelKeys) {
    const ConfigSetting* model = element.find(key);
    if (model == nullptr) continue;
    element.model_key = key;
    element.built_engine_path =
        formatted("{}_b{}_{}{}_{}.engine", model->path, element.batch, element.dla_core ? "dla" : "gpu",
                  element.dla_core.value_or(element.gpu), element.precision);
    break;
  }
}

std::optional<ConfigSettings> nvinfer_properties(std::vector<ConfigGroup> groups, const std::string& file) {
  for (ConfigGroup& group : groups) {
    if (group.name != "property") continue;
    resolve_paths(group.settings, file);
    return std::move(group.settings);
  }
  return std::nullopt;
}

// Gives the problem, if there is one.
std::string follow_config_file(const ConfigSettings& group, InferenceElement& element) {
  if (count_in(group, "plugin-type", 0) == 1) return "it runs on Triton (plugin-type=1), not on nvinfer";
  const auto named = group.find("config-file");
  if (named == group.end()) return "it has no config-file";
  const std::string& path = named->second.path;
  if (!named->second.exists) return formatted("its config-file, {}, does not exist", printable(path));
  try {
    auto properties = nvinfer_properties(read_config_groups(Input::open(path)), path);
    if (!properties) return formatted("its config-file, {}, has no [property] group", printable(path));
    element.settings = std::move(*properties);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

InferenceElement element_of_application(ConfigGroup group, const std::string& file) {
  if (auto sample_apps_key = group.settings.extract("config-file-path")) {
    group.settings.try_emplace("config-file", std::move(sample_apps_key.mapped()));
  }
  resolve_paths(group.settings, file);
  InferenceElement element;
  element.group = group.name;
  element.enabled = count_in(group.settings, "enable", 1) != 0;
  element.problem = follow_config_file(group.settings, element);
  for (const std::string_view key : kElementKeys) {
    auto own = group.settings.extract(std::string(key));
    if (!own) continue;
    if (auto lost = element.settings.extract(own.key())) element.overridden.insert(std::move(lost));
    element.settings.insert(std::move(own));
  }
  return element;
}

// A setting that is no number is DeepStream's to refuse: here it only leaves a source uncounted.
void add_sources(const ConfigGroup& group, DeepStreamConfig& config) {
  constexpr std::int64_t kCamera = 1, kSeveralUris = 3, kRtsp = 4, kCsiCamera = 5;
  const auto number = [&](std::string_view key, std::int64_t otherwise) {
    const auto found = group.settings.find(key);
    return found != group.settings.end() && is_config_count(found->second.integer)
               ? found->second.integer.value_or(0)
               : otherwise;
  };
  const bool is_list = group.name == "source-list";
  if (!is_list && number("enable", 0) == 0) return;
  const std::int64_t type = number("type", 0);
  const std::int64_t count = is_list                ? number("num-source-bins", 0)
                             : type == kSeveralUris ? number("num-sources", 1)
                                                    : 1;
  if (count > 0) config.sources = config.sources.value_or(0) + count;
  config.has_live_source = config.has_live_source || type == kCamera || type == kRtsp || type == kCsiCamera;
}

}  // namespace

bool is_deepstream_config(const Input& input) {
  // Other GStreamer elements have a [property] group too.
  constexpr std::array kNvinferKeys{"model-engine-file"sv, "network-mode"sv, "gie-unique-id"sv,
                                    "net-scale-factor"sv};
  bool in_properties = false;
  for (const std::string_view line : split(input.clean_head(), "\n")) {
    const std::string group = opened_group(line);
    if (is_inference_group(group)) return true;
    in_properties = in_properties || group == "property";
    const auto sets = [&](std::string_view key) { return starts_with_nocase(trim(line), key); };
    if (in_properties && (std::ranges::any_of(kNvinferKeys, sets) || std::ranges::any_of(kModelKeys, sets))) {
      return true;
    }
  }
  return false;
}

DeepStreamConfig read_deepstream_config(const Input& input) {
  DeepStreamConfig config;
  config.file = input.name();
  std::vector<ConfigGroup> groups = read_config_groups(input);
  for (const ConfigGroup& group : groups) {
    if (is_inference_group(group.name)) config.elements.push_back(element_of_application(group, config.file));
    if (group.name == "streammux") config.muxer = group.settings;
    if (is_source_group(group.name)) add_sources(group, config);
  }
  config.is_application = !config.elements.empty();
  if (!config.is_application) {
    auto properties = nvinfer_properties(std::move(groups), config.file);
    if (!properties) input.fail("", "no [property] or [primary-gie] group", "Give an nvinfer or app config");
    config.elements.emplace_back().settings = std::move(*properties);
  }
  for (InferenceElement& element : config.elements) interpret(element);
  return config;
}

}  // namespace layerscope
