#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// TensorRT's releases: how they are written, and what each has.
namespace layerscope::tensorrt {

struct Version {
  int major = 0, minor = 0, patch = 0;

  static Version parse(std::string_view text);  // of any software; what is not a number is 0
  auto operator<=>(const Version&) const = default;
  [[nodiscard]] std::string text() const;  // "8.5", or "11.4.1" where the patch matters
};

enum class Feature : std::uint8_t {
  kSeparateProfileRun,
  kLayerInformation,
  kMemoryPools,       // with them, the workspace's default became all of the GPU's memory
  kMaxWorkspaceSize,  // the older way to limit it
  kLayerPrecisionFlags,
  kStaticPlugins,
  kOptimizationLevel,
  kAuxStreams,
  kBf16,
  kExplicitQuantization,
  kFp8,
  kStrongTyping,
  kFusedAttention,
  kNormalizationLayer,
  kVersionInEngine,  // an engine's header says which release built it
  kCompilerRows,     // a compiled region's kernels are rows of the profile
  kInt4Weights,
  kPrecisionFlags,  // without them, precision comes from the model's types
  kCudaGraphByDefault,
  kExplicitBatchByDefault,  // in trtexec, for an ONNX model
  kJetsonDla,
};

// A flag, call or ability that only some releases have.
struct Change {
  std::string_view name{};
  Version since{};
  std::optional<Version> gone_in{};
  std::string_view instead{};      // what to do without it
  std::string_view replacement{};  // of a flag: ends in "=" or ":" if it takes the value; empty to drop it
  std::optional<Feature> feature{};
  bool in_rtx = true;

  [[nodiscard]] std::string when() const;  // "came in TensorRT 8.4"
};

std::span<const Change> changes();
const Change* change_of(std::string_view name);  // null if it is in every release, or in none

// A release, which may be unknown. Then it neither has nor lacks anything.
class Release {
 public:
  Release() = default;
  explicit Release(Version version);
  // "8.5.3.1", "v10.3" or "rtx". TensorRT-RTX numbers itself from 1, which TensorRT was past before it could
  // profile.
  static Release parse(std::string_view text);

  [[nodiscard]] bool known() const { return version_.has_value(); }
  [[nodiscard]] bool is_rtx() const { return rtx_; }
  // For TensorRT-RTX, this is the version of the TensorRT whose abilities it has.
  [[nodiscard]] Version version() const { return version_.value_or(Version{}); }
  [[nodiscard]] bool has(Feature feature) const;
  [[nodiscard]] bool lacks(Feature feature) const { return known() && !has(feature); }

 private:
  std::optional<Version> version_;
  bool rtx_ = false;
};

// From trtexec's "[TensorRT v8502]" gives "8.5.2", and v101601 "10.16.1". Empty if there is none.
std::string version_in_banner(std::string_view banner);
std::string version_of_number(std::string_view digits);

Version first_with(Feature feature);
// The last release for GPUs of a compute capability such as "5.3"; none while they are still supported.
std::optional<Version> last_release_for(std::string_view compute_capability);
bool is_jetson(std::string_view compute_capability);

}  // namespace layerscope::tensorrt
