#include "measure/run/build_flags.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/overloaded.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kLayerTypes = "fp32 fp16 bf16 int8",
                           kTensorTypes = "fp32 fp16 bf16 int8 uint8 int32 int64 bool";
constexpr std::string_view kLayouts =
    "chw chw2 chw4 hwc8 chw16 chw32 dhwc8 cdhw32 hwc dhwc hwc16 dla_linear dla_hwc4";
constexpr int kHighestLevel = 5;

// A layer's name may hold commas and colons, so an entry ends only at a type.
std::vector<std::string> layer_entries(const std::vector<std::string>& texts) {
  std::vector<std::string> entries;
  for (const std::string& text : texts) {
    std::string entry;
    for (const std::string_view piece : split(text, ",")) {
      entry += formatted("{}{}", entry.empty() ? "" : ",", piece);
      const std::size_t colon = entry.rfind(':');
      if (colon == std::string::npos || colon == 0) continue;
      const std::string type = to_lower(trim(entry.substr(colon + 1)));
      if (!is_one_of(type, kLayerTypes)) continue;
      entries.push_back(formatted("{}:{}", trim(entry.substr(0, colon)), type));
      entry.clear();
    }
    if (!entry.empty()) {
      throw Error(formatted(
          "--layer-precision: {} is not a layer and a type. Write it as NAME:TYPE, with one of: {}.",
          quoted_name(entry), kLayerTypes));
    }
  }
  return entries;
}

std::vector<std::string> format_entries(std::string_view flag, const std::vector<std::string>& texts) {
  std::vector<std::string> entries;
  for (const std::string& text : texts) {
    for (const std::string_view piece : split(text, ",")) {
      std::string entry = to_lower(trim(piece));
      if (is_one_of(entry, kTensorTypes)) entry += ":chw";
      const bool has_type = contains(entry, ":");
      if ((has_type && !is_one_of(before(entry, ":"), kTensorTypes)) ||
          !is_one_of(has_type ? after(entry, ":") : entry, kLayouts)) {
        throw Error(
            formatted("{}: {} is no format. Write it as fp16:chw. The types are: {}. The layouts are: {}.",
                      flag, quoted_name(piece), kTensorTypes, kLayouts));
      }
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

}  // namespace

BuildSettings checked_settings(BuildSettings settings) {
  settings.layer_precisions = layer_entries(settings.layer_precisions);
  settings.input_formats = format_entries("--input-formats", settings.input_formats);
  settings.output_formats = format_entries("--output-formats", settings.output_formats);
  if (settings.optimization_level > kHighestLevel) throw Error("--optimization-level goes from 0 to 5.");
  if (std::error_code ignored; !settings.calibration_cache.empty() &&
                               !std::filesystem::is_regular_file(settings.calibration_cache, ignored))
    throw Error(settings.calibration_cache, "", "no such file",
                "Check the path given to --calibration-cache");
  return settings;
}

std::vector<BuildFlag> build_flags(const BuildSettings& settings, std::string_view BuildOption::* spelling) {
  const Overloaded as_text{
      [](const std::optional<BuildPrecision>& precision) { return std::string(name_of(precision)); },
      [](const std::optional<int>& number) { return std::to_string(number.value_or(0)); },
      [](const std::vector<std::string>& entries) { return join(entries, ","); },
      [](const std::string& text) { return text; }, [](bool /*is_on*/) { return std::string(); }};
  std::vector<BuildFlag> flags;
  for_each_option(settings, [&]<typename Value>(BuildOption option, const Value& value) {
    if (value != Value{} && !(option.*spelling).empty())
      flags.push_back({std::string(option.*spelling), as_text(value)});
  });
  return flags;
}

}  // namespace layerscope
