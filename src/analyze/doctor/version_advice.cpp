#include <algorithm>
#include <array>
#include <charconv>

#include "analyze/doctor/explain.hpp"
#include "analyze/doctor/trtexec_options.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

struct ApiChange {
  std::string_view name, instead;
};

// From the Python bindings' source at 8.0 to 11.1, and NVIDIA's migration guides.
constexpr auto kApiChanges = std::to_array<ApiChange>({
    {"max_workspace_size", "config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, size)"},
    {"fp16_mode", "config.set_flag(trt.BuilderFlag.FP16)"},
    {"int8_mode", "config.set_flag(trt.BuilderFlag.INT8)"},
    {"build_cuda_engine", "builder.build_serialized_network(network, config)"},
    {"build_engine", "builder.build_serialized_network(network, config)"},
    {"max_batch_size", "a batch dimension in the input's shape"},
    {"num_bindings", "engine.num_io_tensors"},
    {"binding_is_input", "engine.get_tensor_mode(name)"},
    {"get_binding_name", "engine.get_tensor_name(index)"},
    {"get_binding_index", "the tensor's name itself"},
    {"get_binding_shape", "get_tensor_shape(name)"},
    {"get_binding_dtype", "engine.get_tensor_dtype(name)"},
    {"set_binding_shape", "context.set_input_shape(name, shape)"},
    {"execute_async_v2", "context.set_tensor_address for each tensor, then execute_async_v3(stream)"},
    {"execute_async", "context.set_tensor_address for each tensor, then execute_async_v3(stream)"},
    {"execute", "context.execute_v2(buffers)"},
    {"active_optimization_profile", "context.set_optimization_profile_async(index, stream)"},
    {"EXPLICIT_BATCH", "builder.create_network(0)"},
    {"FP16", "a model whose own types are FP16"},
    {"INT8", "a model with quantize and dequantize nodes"},
    {"UffParser", "trt.OnnxParser, on a model converted with tf2onnx"},
    {"CaffeParser", "trt.OnnxParser, on a model converted to ONNX"},
    {"num_io_tensors", "engine.num_bindings, or TensorRT 8.5 or later"},
    {"set_tensor_address", "a list of buffers for execute_async_v2, or TensorRT 8.5 or later"},
    {"execute_async_v3", "execute_async_v2, or TensorRT 8.5 or later"},
    {"set_memory_pool_limit", "config.max_workspace_size, or TensorRT 8.4 or later"},
    {"getNbBindings", "getNbIOTensors"},
    {"getBindingDimensions", "getTensorShape"},
    {"bindingIsInput", "getTensorIOMode"},
    {"enqueueV2", "setTensorAddress for each tensor, then enqueueV3"},
    {"setMaxWorkspaceSize", "setMemoryPoolLimit"},
    {"destroy", "delete"},
});

struct GpuSupport {
  int least_sm, most_sm;
  std::string_view advice;
};

// NVIDIA/TensorRT 2332, 2727, 3826 and 4359, and the support matrix.
constexpr auto kGpuSupport = std::to_array<GpuSupport>({
    {80, 87, "Ampere needs a build of TensorRT for CUDA 11 or later: use 8.4 or later."},
    {89, 90, "Ada and Hopper need TensorRT 8.5 or later."},
    {100, 129, "Blackwell needs TensorRT 10.8 or later, built for CUDA 12.8 or later."},
});

// As major * 10 + minor; 0 if the log does not say.
int sm_of(const Verdict& verdict) {
  const std::string hex = verdict.value("sm_hex");
  unsigned packed = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), packed, 16);
  if (packed > 0 && packed <= 0xFFFFU) return static_cast<int>((packed >> 8U) * 10 + (packed & 0xFFU));
  const std::int64_t sm =
      parse_integer(verdict.value("sm") + replace_all(verdict.value("capability"), ".", "")).value_or(0);
  return sm > 0 && sm < 1'000 ? static_cast<int>(sm) : 0;
}

void advise_on_gpu(const Verdict& verdict, Finding& finding) {
  const int sm = sm_of(verdict);
  if (sm == 0) return;
  finding.message += formatted(" The GPU has compute capability {}.{}.", sm / 10, sm % 10);
  if (verdict.details.contains("supported")) return;
  if (const auto last = tensorrt::last_release_for(formatted("{}.{}", sm / 10, sm % 10)))
    finding.fix = formatted("TensorRT {} is the last release for this GPU: use that one.", last->text());
  for (const GpuSupport& row : kGpuSupport) {
    if (sm >= row.least_sm && sm <= row.most_sm) finding.fix = row.advice;
  }
}

void advise_on_library(const Verdict& verdict, Finding& finding) {
  for (const std::string& library : verdict.values("library")) {
    const std::string_view major = before(after(library, ".so."), ".");
    if (!all_digits(major) || major.size() > 2) continue;
    const bool tensorrt = contains(library, "libnvinfer") || contains(library, "libnvonnx") ||
                          contains(library, "libnvparsers");
    if (!tensorrt && !contains(library, "libcudnn") && !contains(library, "libcudart")) continue;
    const std::string_view other = contains(library, "libcudnn") ? "cuDNN" : "CUDA";
    finding.message += formatted(" That name asks for {} {}, and no other major version will do.",
                                 tensorrt ? "TensorRT" : other, major);
    return;
  }
}

void replace_fix(const std::vector<std::string>& sentences, Finding& finding) {
  const std::string fix(trim(join(sentences, " ")));
  if (!fix.empty()) finding.fix = fix;
}

}  // namespace

void add_version_advice(const Verdict& verdict, Finding& finding) {
  std::vector<std::string> sentences;
  if (verdict.topic == "unsupported-gpu") {
    advise_on_gpu(verdict, finding);
  } else if (verdict.topic == "missing-library") {
    advise_on_library(verdict, finding);
  } else if (verdict.topic == "unknown-option") {
    for (const std::string& option : verdict.values("option")) sentences.push_back(advice_on_option(option));
  } else if (verdict.topic == "removed-api") {
    const std::vector<std::string>& names = verdict.values("name");
    for (const ApiChange& change : kApiChanges) {
      if (std::find(names.begin(), names.end(), change.name) == names.end()) continue;
      sentences.push_back(formatted("In place of {}, use {}.", change.name, change.instead));
    }
  } else if (const auto bytes = parse_number(verdict.value("bytes"))) {
    finding.message += formatted(" One request was for {}.", format_bytes(*bytes));
  }
  replace_fix(sentences, finding);
}

}  // namespace layerscope
