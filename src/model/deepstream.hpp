#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace layerscope {

struct ConfigSetting {
  std::string value;  // always empty for tlt-model-key, which is a secret
  std::string file;   // the config that set it
  std::int64_t line = 0;
  std::optional<std::int64_t> integer;  // if the value is one; true and false are 1 and 0
  // For keys that name a file: where DeepStream looks for it, and whether it is there.
  std::string path;
  bool exists = false;
};

using ConfigSettings = std::map<std::string, ConfigSetting, std::less<>>;

// One nvinfer element: its [property] group, under whatever the application's config overrides.
struct InferenceElement {
  std::string group;  // "primary-gie"; empty when an nvinfer config was given directly
  bool enabled = true;
  ConfigSettings settings;    // from an application's config, also `config-file`
  ConfigSettings overridden;  // the nvinfer config's own values that lost to the application's
  std::string problem;        // why the nvinfer config was not read, if it was not

  std::int64_t batch = 1;
  // Both are fp32, int8, fp16 or best, and empty for an unknown network-mode. They differ where DeepStream
  // falls back to FP16 for want of a calibration file.
  std::string asked_precision = "fp32", precision = "fp32";
  bool strongly_typed = false;  // the model's own types decide, whatever the mode
  std::int64_t gpu = 0;
  std::optional<std::int64_t> dla_core;
  std::vector<std::int64_t> input_shape;  // infer-dims in the model's own order, without the batch
  std::string model_key;                  // the key that names the source model, such as "onnx-file"
  // Where DeepStream saves an engine that it builds from that model, whatever model-engine-file says.
  std::string built_engine_path;

  [[nodiscard]] const ConfigSetting* find(std::string_view key) const {
    const auto found = settings.find(key);
    return found == settings.end() ? nullptr : &found->second;
  }
};

struct DeepStreamConfig {
  std::string file;
  bool is_application = false;             // deepstream-app's config, rather than nvinfer's
  std::vector<InferenceElement> elements;  // in the file's order
  ConfigSettings muxer;                    // [streammux]
  std::optional<std::int64_t> sources;     // that are enabled; null if the config does not list them
  bool has_live_source = false;
};

}  // namespace layerscope
