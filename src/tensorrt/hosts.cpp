#include "tensorrt/hosts.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace layerscope::tensorrt {
namespace {

struct HostMark {
  std::string_view text;
  Host host;
};

// Each mark is the start of a name.
constexpr auto kProgramMarks = std::to_array<HostMark>({
    {"trtexec", Host::kTrtexec},
    {"tensorrt_rtx", Host::kTrtexec},
    {"layerscope", Host::kLayerscope},
    {"deepstream", Host::kDeepStream},
    {"libnvds_infer", Host::kDeepStream},
    {"tritonserver", Host::kTriton},
    {"polygraphy", Host::kPolygraphy},
    {"libonnxruntime_providers_tensorrt", Host::kOnnxRuntime},
    {"libtorchtrt", Host::kTorchTensorRt},
});

constexpr auto kRangeMarks = std::to_array<HostMark>({
    {"TRTEngineOp", Host::kTfTrt},
    {"GstNvInfer", Host::kDeepStream},
    {"TensorrtExecutionProvider", Host::kOnnxRuntime},
    {"tensorrt::execute_engine", Host::kTorchTensorRt},
});

// Anywhere in a log. The first row that is found wins, so a host comes before those that it may wrap.
constexpr auto kLogMarks = std::to_array<HostMark>({
    {"&&&& RUNNING TensorRT", Host::kTrtexec},
    {"NvDsInfer", Host::kDeepStream},
    {"nvdsinfer", Host::kDeepStream},
    {": [TRT]: ", Host::kDeepStream},
    {" logging.cc:", Host::kTriton},
    {"model_lifecycle.cc", Host::kTriton},
    {"model_repository_manager.cc", Host::kTriton},
    {":onnxruntime:", Host::kOnnxRuntime},
    {"TensorrtExecutionProvider", Host::kOnnxRuntime},
    {"Torch-TensorRT", Host::kTorchTensorRt},
    {"torch_tensorrt", Host::kTorchTensorRt},
    {"tf2tensorrt", Host::kTfTrt},
    {"TRTEngineOp", Host::kTfTrt},
    {"polygraphy", Host::kPolygraphy},
    {"[TRT] [I] TensorRT version: ", Host::kLayerscope},
    {"] [E] Error[", Host::kTrtexec},
    {"] [I] [TRT]", Host::kTrtexec},
    {"] [W] [TRT]", Host::kTrtexec},
    {"] [E] [TRT]", Host::kTrtexec},
    {"] [TRT] [", Host::kProgram},  // the Python bindings' logger has its marks the other way round
    {"[TensorRT] ", Host::kProgram},
});

template <typename Marks, typename Test>
Host first_host(const Marks& marks, Test test) {
  const auto found = std::ranges::find_if(marks, [&](const HostMark& mark) { return test(mark.text); });
  return found == marks.end() ? Host::kUnknown : found->host;
}

}  // namespace

Host host_of_program(std::string_view name) {
  name.remove_prefix(name.find_last_of("/\\") + 1);
  return first_host(kProgramMarks, [&](std::string_view mark) { return name.starts_with(mark); });
}

Host host_of_log(std::string_view text) {
  return first_host(kLogMarks, [&](std::string_view mark) { return contains(text, mark); });
}

Host host_of_range(std::string_view name) {
  return first_host(kRangeMarks, [&](std::string_view mark) { return name.starts_with(mark); });
}

}  // namespace layerscope::tensorrt
