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

constexpr std::nullopt_t kKept = std::nullopt;
constexpr std::string_view kUpgrade = "upgrade, or drop it",
                           kFromVerbose = "upgrade, or take the layers from --verbose";
constexpr std::string_view kTypesFromModel =
    "precision comes from the types in the model, so convert or quantize the ONNX file itself";
constexpr std::string_view kBatchFromModel = "implicit batch went with it, so give the batch in --shapes";
constexpr std::string_view kOnlyOnnx =
    "the UFF and Caffe parsers went with it, so convert the model to ONNX and pass --onnx";

using enum Feature;

// From trtexec's sampleOptions.cpp, NvInfer.h and the bindings' source, release by release, NVIDIA's
// migration guides, and its "Working with DLA". A new release adds its rows here.
constexpr auto kChanges = std::to_array<Change>({
    // trtexec's flags
    {"--separateProfileRun", {7, 2}, kKept, kUpgrade, "", kSeparateProfileRun},
    {"--exportLayerInfo", {8, 2}, kKept, kFromVerbose, "", kLayerInformation},
    {"--dumpLayerInfo", {8, 2}, kKept, kFromVerbose},
    {"--profilingVerbosity", {8, 2}, kKept, kUpgrade},
    {"--memPoolSize", {8, 4}, kKept, "use --workspace=MiB", "--workspace=", kMemoryPools},
    {"--layerPrecisions", {8, 4}, Version{11}, kTypesFromModel, "", kLayerPrecisionFlags, false},
    {"--skipInference", {8, 6}, kKept, "use --buildOnly", "--buildOnly"},
    {"--staticPlugins", {8, 6}, kKept, "use --plugins", "--plugins=", kStaticPlugins},
    {"--dynamicPlugins", {8, 6}, kKept, "use --plugins", "--plugins="},
    {"--builderOptimizationLevel", {8, 6}, kKept, kUpgrade, "", kOptimizationLevel},
    {"--maxAuxStreams", {8, 6}, kKept, kUpgrade, "", kAuxStreams},
    {"--noCudaGraph", {11}, kKept, "drop it", "", kCudaGraphByDefault},
    {"--uff", {}, Version{10}, kOnlyOnnx, "--uff="},
    {"--deploy", {}, Version{10}, kOnlyOnnx, "--deploy="},
    {"--workspace", {}, Version{10}, "use --memPoolSize=workspace:MiB", "--memPoolSize=workspace:"},
    {"--explicitBatch", {}, Version{10}, "every network has an explicit batch, so drop it"},
    {"--buildOnly", {}, Version{10}, "use --skipInference", "--skipInference"},
    {"--maxBatch", {}, Version{10}, kBatchFromModel},
    {"--batch", {}, Version{10}, kBatchFromModel},
    {"--minTiming", {}, Version{10}, "drop it"},
    {"--nvtxMode", {}, Version{10}, "use --profilingVerbosity", "--profilingVerbosity="},
    {"--fp16", {}, Version{11}, kTypesFromModel, "", kPrecisionFlags, false},
    {"--int8", {}, Version{11}, kTypesFromModel},
    {"--best", {}, Version{11}, kTypesFromModel},

    // Abilities and formats
    {.since = {8}, .feature = kExplicitQuantization},
    {.since = {8, 6}, .feature = kFusedAttention},
    {.since = {8, 6}, .feature = kNormalizationLayer},
    {.since = {8, 6}, .feature = kVersionInEngine},
    {.since = {8}, .feature = kExplicitBatchByDefault},
    {.since = {9}, .feature = kBf16},
    {.since = {10}, .feature = kFp8},
    {.since = {10}, .feature = kStrongTyping},
    {.since = {10}, .feature = kCompilerRows},
    {.since = {10}, .feature = kInt4Weights},
    {.gone_in = Version{10, 8}, .feature = kJetsonDla, .in_rtx = false},
    {.since = {11, 4, 1}, .gone_in = Version{11, 5}, .feature = kJetsonDla, .in_rtx = false},

    // Calls in Python and C++
    {"max_workspace_size",
     {},
     Version{10},
     "config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, size)"},
    {"fp16_mode", {}, Version{8}, "config.set_flag(trt.BuilderFlag.FP16)"},
    {"int8_mode", {}, Version{8}, "config.set_flag(trt.BuilderFlag.INT8)"},
    {"build_cuda_engine", {}, Version{8}, "builder.build_serialized_network(network, config)"},
    {"build_engine", {}, Version{10}, "builder.build_serialized_network(network, config)"},
    {"max_batch_size", {}, Version{10}, "a batch dimension in the input's shape"},
    {"num_bindings", {}, Version{10}, "engine.num_io_tensors"},
    {"binding_is_input", {}, Version{10}, "engine.get_tensor_mode(name)"},
    {"get_binding_name", {}, Version{10}, "engine.get_tensor_name(index)"},
    {"get_binding_index", {}, Version{10}, "the tensor's name itself"},
    {"get_binding_shape", {}, Version{10}, "get_tensor_shape(name)"},
    {"get_binding_dtype", {}, Version{10}, "engine.get_tensor_dtype(name)"},
    {"set_binding_shape", {}, Version{10}, "context.set_input_shape(name, shape)"},
    {"execute_async_v2",
     {},
     Version{10},
     "context.set_tensor_address for each tensor, then execute_async_v3(stream)"},
    {"execute_async",
     {},
     Version{10},
     "context.set_tensor_address for each tensor, then execute_async_v3(stream)"},
    {"execute", {}, Version{10}, "context.execute_v2(buffers)"},
    {"active_optimization_profile", {}, Version{10}, "context.set_optimization_profile_async(index, stream)"},
    {"EXPLICIT_BATCH", {}, Version{11}, "builder.create_network(0)"},
    {"FP16", {}, Version{11}, "a model whose own types are FP16"},
    {"INT8", {}, Version{11}, "a model with quantize and dequantize nodes"},
    {"UffParser", {}, Version{10}, "trt.OnnxParser, on a model converted with tf2onnx"},
    {"CaffeParser", {}, Version{10}, "trt.OnnxParser, on a model converted to ONNX"},
    {"num_io_tensors", {8, 5}, kKept, "engine.num_bindings, or TensorRT 8.5 or later"},
    {"set_tensor_address", {8, 5}, kKept, "a list of buffers for execute_async_v2, or TensorRT 8.5 or later"},
    {"execute_async_v3", {8, 5}, kKept, "execute_async_v2, or TensorRT 8.5 or later"},
    {"set_memory_pool_limit", {8, 4}, kKept, "config.max_workspace_size, or TensorRT 8.4 or later"},
    {"getNbBindings", {}, Version{10}, "getNbIOTensors"},
    {"getBindingDimensions", {}, Version{10}, "getTensorShape"},
    {"bindingIsInput", {}, Version{10}, "getTensorIOMode"},
    {"enqueueV2", {}, Version{10}, "setTensorAddress for each tensor, then enqueueV3"},
    {"setMaxWorkspaceSize", {}, Version{10}, "setMemoryPoolLimit", "", kMaxWorkspaceSize},
    {"destroy", {}, Version{10}, "delete"},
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
  const auto* const chip = std::ranges::find_if(
      kChips, [&](const Chip& row) { return row.compute_capability == compute_capability; });
  return chip == kChips.end() ? nullptr : chip;
}

}  // namespace

std::string Version::text() const {
  return patch == 0 ? formatted("{}.{}", major, minor) : formatted("{}.{}.{}", major, minor, patch);
}

Release::Release(Version version) : rtx_(version.major == 1) {
  if (version.major > 0 && version < kStillThere) version_ = rtx_ ? kRtxAbilities : version;
}

Version Version::parse(std::string_view text) {
  text = trim(text);
  consume_nocase(text, "v");
  std::array<int, 3> parts{};
  for (int& part : parts) {
    part = static_cast<int>(
        std::clamp<std::int64_t>(parse_integer(before(text, ".")).value_or(0), 0, kStillThere.major));
    text = after(text, ".");
  }
  return {parts[0], parts[1], parts[2]};
}

Release Release::parse(std::string_view text) {
  return Release(contains_nocase(text, "rtx") ? Version{1} : Version::parse(text));
}

std::string version_in_banner(std::string_view banner) {
  return version_of_number(before(after(banner, "[TensorRT v"), "]"));
}

std::string version_of_number(std::string_view digits) {
  const std::int64_t number = parse_integer(trim(digits)).value_or(0);
  if (number < 1'000 || number >= 10'000'000) return {};
  const std::int64_t major_unit = number < 10'000 ? 1'000 : 10'000;
  return formatted("{}.{}.{}", number / major_unit, number % major_unit / 100, number % 100);
}

bool Release::has(Feature feature) const {
  return known() && std::ranges::any_of(kChanges, [&](const Change& row) {
           return row.feature == feature && row.since <= version() &&
                  version() < row.gone_in.value_or(kStillThere) && (row.in_rtx || !rtx_);
         });
}

std::string Change::when() const {
  if (!gone_in) return "came in TensorRT " + since.text();
  const std::string went = formatted("went in TensorRT {}", gone_in->major);
  return since.major == 0 ? went : formatted("came in TensorRT {} and {}", since.text(), went);
}

std::span<const Change> changes() { return kChanges; }

const Change* change_of(std::string_view name) {
  const auto* const row = std::ranges::find_if(kChanges, [&](const Change& one) { return one.name == name; });
  return row == kChanges.end() || name.empty() ? nullptr : row;
}

Version first_with(Feature feature) {
  return std::ranges::find_if(kChanges, [&](const Change& row) { return row.feature == feature; })->since;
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
