// A plugin that copies its input, and registers itself as its library loads.
#include <NvInfer.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace {

using namespace nvinfer1;

class CopyPlugin : public IPluginV2DynamicExt {
 public:
  int32_t enqueue(const PluginTensorDesc* described, const PluginTensorDesc*, const void* const* inputs,
                  void* const* outputs, void*, cudaStream_t stream) noexcept override {
    std::size_t bytes = sizeof(float);
    for (int axis = 0; axis < described->dims.nbDims; ++axis) bytes *= described->dims.d[axis];
    return cudaMemcpyAsync(outputs[0], inputs[0], bytes, cudaMemcpyDeviceToDevice, stream);
  }
  bool supportsFormatCombination(int32_t at, const PluginTensorDesc* tensors, int32_t,
                                 int32_t) noexcept override {
    return tensors[at].type == DataType::kFLOAT && tensors[at].format == TensorFormat::kLINEAR;
  }
  DimsExprs getOutputDimensions(int32_t, const DimsExprs* inputs, int32_t, IExprBuilder&) noexcept override {
    return inputs[0];
  }
  DataType getOutputDataType(int32_t, const DataType*, int32_t) const noexcept override {
    return DataType::kFLOAT;
  }
  size_t getWorkspaceSize(const PluginTensorDesc*, int32_t, const PluginTensorDesc*,
                          int32_t) const noexcept override {
    return 0;
  }
  void configurePlugin(const DynamicPluginTensorDesc*, int32_t, const DynamicPluginTensorDesc*,
                       int32_t) noexcept override {}
  IPluginV2DynamicExt* clone() const noexcept override { return new CopyPlugin; }
  const char* getPluginType() const noexcept override { return "CopyPlugin"; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  void setPluginNamespace(const char*) noexcept override {}
  int32_t getNbOutputs() const noexcept override { return 1; }
  int32_t initialize() noexcept override { return 0; }
  void terminate() noexcept override {}
  size_t getSerializationSize() const noexcept override { return 0; }
  void serialize(void*) const noexcept override {}
  void destroy() noexcept override { delete this; }
};

class CopyPluginCreator : public IPluginCreator {
 public:
  const char* getPluginName() const noexcept override { return "CopyPlugin"; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  void setPluginNamespace(const char*) noexcept override {}
  const PluginFieldCollection* getFieldNames() noexcept override { return &fields_; }
  IPluginV2* createPlugin(const char*, const PluginFieldCollection*) noexcept override {
    return new CopyPlugin;
  }
  IPluginV2* deserializePlugin(const char*, const void*, size_t) noexcept override { return new CopyPlugin; }

 private:
  PluginFieldCollection fields_{};
};

REGISTER_TENSORRT_PLUGIN(CopyPluginCreator);

}  // namespace
