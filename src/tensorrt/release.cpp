#include "tensorrt/release.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope::tensorrt {
namespace {

constexpr Version kStillThere{999};
// TensorRT-RTX 1.7 has the parser and the trtexec flags of late TensorRT 10.
constexpr Version kRtxAbilities{10, 16};

struct FeatureSpan {
  Feature feature;
  Version since, gone_in = kStillThere;
  bool in_rtx = true;
};

// From trtexec's sampleOptions.cpp and NvInfer.h, release by release, and NVIDIA's "Working with DLA".
constexpr auto kFeatureSpans = std::to_array<FeatureSpan>({
    {Feature::kSeparateProfileRun, {7, 2}},
    {Feature::kLayerInformation, {8, 2}},
    {Feature::kMemoryPools, {8, 4}},
    {Feature::kLayerPrecisionFlags, {8, 4}, {11}, false},
    {Feature::kStaticPlugins, {8, 6}},
    {Feature::kOptimizationLevel, {8, 6}},
    {Feature::kFusedAttention, {8, 6}},
    {Feature::kCompilerRows, {10}},
    {Feature::kInt4Weights, {10}},
    {Feature::kPrecisionFlags, {}, {11}, false},
    {Feature::kCudaGraphByDefault, {11}},
    {Feature::kJetsonDla, {}, {10, 8}, false},
    {Feature::kJetsonDla, {11, 4, 1}, {11, 5}, false},
});

struct Chip {
  std::string_view compute_capability;
  Version last_release;
  bool jetson = false;
};

// NVIDIA's support matrix. A Jetson has only the TensorRT of its last JetPack.
constexpr auto kChips = std::to_array<Chip>({
    {"5.0", {8, 6}},
    {"5.2", {8, 6}},
    {"5.3", {8, 2}, true},  // Nano and TX1: JetPack 4.6
    {"6.0", {8, 6}},
    {"6.1", {8, 6}},
    {"6.2", {8, 2}, true},  // TX2: JetPack 4.6
    {"7.0", {10, 4}},
    {"7.2", {8, 5}, true},  // Xavier: JetPack 5.1
    {"8.7", kStillThere, true},
    {"11.0", kStillThere, true},
});

const Chip* find_chip(std::string_view compute_capability) {
  const auto* const chip = std::find_if(kChips.begin(), kChips.end(), [&](const Chip& row) {
    return row.compute_capability == compute_capability;
  });
  return chip == kChips.end() ? nullptr : chip;
}

}  // namespace

std::string Version::text() const {
  return patch == 0 ? formatted("{}.{}", major, minor) : formatted("{}.{}.{}", major, minor, patch);
}

Release::Release(Version version) : rtx_(version.major == 1) {
  if (version.major > 0 && version < kStillThere) version_ = rtx_ ? kRtxAbilities : version;
}

Release Release::parse(std::string_view text) {
  if (contains_nocase(text, "rtx")) return Release({1});
  text = trim(text);
  consume_nocase(text, "v");
  std::array<int, 3> parts{};
  for (int& part : parts) {
    part = static_cast<int>(
        std::clamp<std::int64_t>(parse_integer(before(text, ".")).value_or(0), 0, kStillThere.major));
    text = after(text, ".");
  }
  return Release({parts[0], parts[1], parts[2]});
}

std::string unpack_version(std::int64_t number) {
  if (number <= 0 || number >= 10'000'000) return {};
  const std::int64_t major_unit = number < 10'000 ? 1'000 : 10'000;
  return formatted("{}.{}.{}", number / major_unit, number % major_unit / 100, number % 100);
}

bool Release::has(Feature feature) const {
  return known() && std::any_of(kFeatureSpans.begin(), kFeatureSpans.end(), [&](const FeatureSpan& span) {
           return span.feature == feature && span.since <= version() && version() < span.gone_in &&
                  (span.in_rtx || !rtx_);
         });
}

Version first_with(Feature feature) {
  return std::find_if(kFeatureSpans.begin(), kFeatureSpans.end(),
                      [&](const FeatureSpan& span) { return span.feature == feature; })
      ->since;
}

std::optional<Version> last_release_for(std::string_view compute_capability) {
  const Chip* const chip = find_chip(compute_capability);
  return chip != nullptr && chip->last_release != kStillThere ? std::optional(chip->last_release)
                                                              : std::nullopt;
}

bool is_jetson(std::string_view compute_capability) {
  const Chip* const chip = find_chip(compute_capability);
  return chip != nullptr && chip->jetson;
}

}  // namespace layerscope::tensorrt
