#pragma once

#include <cstdint>
#include <string_view>

namespace layerscope {

// What a stage of an inference pipeline does.
enum class Activity : std::uint8_t {
  kUnknown,
  kWaiting,
  kInput,  // capturing, reading or decoding
  kBatching,
  kPreprocessing,
  kInference,
  kPostprocessing,
  kTracking,
  kOutput,  // drawing, showing, encoding or saving
};

// Judges by the words in the name of a function, a range or a DeepStream component.
Activity activity_named(std::string_view name);

}  // namespace layerscope
