#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json_writer.hpp"

namespace layerscope {

// What the builder may use besides FP32.
enum class BuildPrecision : std::uint8_t { kFp32, kFp16, kBf16, kInt8, kBest };
template <>
inline constexpr std::array kNamesOf<BuildPrecision>{"fp32", "fp16", "bf16", "int8", "best"};

// The options of docs/run.md that tell the builder how to work, as they are written there.
struct BuildSettings {
  std::optional<BuildPrecision> precision{};
  std::vector<std::string> layer_precisions{}, input_formats{}, output_formats{};
  std::optional<int> workspace_mib{}, optimization_level{}, aux_streams{};
  std::string calibration_cache{};
  bool strongly_typed = false, no_tf32 = false;

  bool operator==(const BuildSettings&) const = default;
};

struct BuildOption {
  std::string_view flag, value_name, help;
  std::string_view trtexec{};  // where one of its flags takes the same value

  // Gives the setting's name in Python and in the JSON.
  [[nodiscard]] std::string key() const;
};

// The one list of the settings. The command line, Python's keywords, the driver's request, the saved recipe
// and the commands that build an engine again are all made from it.
template <typename Settings, typename Visit>
void for_each_option(Settings& settings, Visit visit) {
  visit(BuildOption{"--precision", "TYPE", "What the builder may use"}, settings.precision);
  visit(BuildOption{"--strongly-typed", "", "Take every type from the model"}, settings.strongly_typed);
  visit(BuildOption{"--no-tf32", "", "Compute FP32 in full", "--noTF32"}, settings.no_tf32);
  visit(BuildOption{"--layer-precision", "NAME:TYPE", "A layer's precision; the name may hold *",
                    "--layerPrecisions"},
        settings.layer_precisions);
  visit(BuildOption{"--calibration-cache", "FILE", "INT8 scales (default: calibrated on --inputs)"},
        settings.calibration_cache);
  visit(BuildOption{"--input-formats", "fp16:chw", "The inputs' types and layouts: one, or one each",
                    "--inputIOFormats"},
        settings.input_formats);
  visit(BuildOption{"--output-formats", "fp16:chw", "The outputs'", "--outputIOFormats"},
        settings.output_formats);
  visit(BuildOption{"--workspace", "MIB", "The most scratch memory that a layer may use"},
        settings.workspace_mib);
  visit(BuildOption{"--optimization-level", "N", "How long the builder searches, 0 to 5",
                    "--builderOptimizationLevel"},
        settings.optimization_level);
  visit(BuildOption{"--aux-streams", "N", "The most auxiliary streams", "--maxAuxStreams"},
        settings.aux_streams);
}

// Writes the member "settings".
void write_settings(JsonWriter& json, const BuildSettings& settings);

}  // namespace layerscope
