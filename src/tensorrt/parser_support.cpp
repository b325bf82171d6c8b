#include "tensorrt/parser_support.hpp"

#include <array>
#include <unordered_map>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope::onnx {
namespace {

struct Arrival {
  int release;
  std::string_view operators;
};

// Up to 10.1: the importers registered in each release branch of github.com/onnx/onnx-tensorrt.
// After it: the parser's entries in CHANGELOG.md of github.com/NVIDIA/TensorRT, release/11.1.
constexpr auto kArrivals = std::to_array<Arrival>({
    {600,
     "Abs Acos Acosh Add ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization Cast Ceil Clip "
     "Concat Constant Conv ConvTranspose Cos Cosh DepthToSpace Div Dropout Elu Exp Flatten Floor Gather Gemm "
     "GlobalAveragePool GlobalMaxPool HardSigmoid Identity ImageScaler InstanceNormalization LRN LeakyRelu "
     "Log LogSoftmax MatMul Max MaxPool Mean Min Mul Neg PRelu Pad ParametricSoftplus Pow Reciprocal "
     "ReduceL1 "
     "ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare Relu Reshape Resize ScaledTanh Selu Shape Sigmoid Size Slice Softmax Softplus Softsign "
     "SpaceToDepth Split Sqrt Squeeze Sub Sum Tan Tanh ThresholdedRelu TopK Transpose Unsqueeze Upsample"},
    {700,
     "And ConstantOfShape DequantizeLinear Equal Erf Expand GRU GlobalLpPool Greater LSTM Less Loop Not Or "
     "QuantizeLinear RNN RandomUniform RandomUniformLike Range Scan Sin Sinh Tile Where"},
    {701, "If"},
    {702,
     "Celu CumSum EyeLike GatherElements GreaterOrEqual LessOrEqual LpNormalization LpPool ReverseSequence"},
    {800, "NonMaxSuppression"},
    {802, "Einsum GatherND IsNaN Round Scatter ScatterElements ScatterND Sign"},
    {804, "HardSwish Shrink Xor"},
    {805,
     "GridSample MeanVarianceNormalization Mod NonZero OneHot RandomNormal RandomNormalLike RoiAlign Trilu"},
    {806, "GroupNormalization IsInf LayerNormalization TRT_FP8DequantizeLinear TRT_FP8QuantizeLinear"},
    {901, "CastLike"},
    {902, "Hardmax"},
    {1000, "Gelu Mish TRT_INT4DequantizeLinear TRT_INT4QuantizeLinear"},
    {1001, "DeformConv"},
    {1004, "BlackmanWindow HammingWindow HannWindow"},
    {1005, "STFT"},
    {1008, "TRT_FP4DynamicQuantize"},
    {1012, "TRT_MXFP8DequantizeLinear TRT_MXFP8DynamicQuantize TRT_MXFP8QuantizeLinear"},
    {1014, "Attention"},
    {1015, "RMSNormalization RotaryEmbedding TensorScatter"},
    {1016, "DistCollective"},
    {1100, "Swish TRT_Attention TRT_KVCacheUpdate TRT_MoE"},
});
// Importers in the parser library of TensorRT-RTX 1.7.
constexpr std::string_view kOnlyInRtx =
    "GroupQueryAttention MatMulNBits MultiHeadAttention SimplifiedLayerNormalization "
    "SkipSimplifiedLayerNormalization";
// Their importers call a plugin of NVIDIA's, and TensorRT-RTX 1.7 has none. It parses NonZero, and
// then has no kernel for it (NVIDIA/TensorRT-RTX#36).
constexpr std::string_view kNotInRtx = "DeformConv RoiAlign NonZero";
// The plugins in NVIDIA/TensorRT, release/10.3, apart from those whose names end in _TRT.
constexpr std::string_view kBundledPlugins =
    "CoordConvAC CropAndResize CropAndResizeDynamic CustomEmbLayerNormPluginDynamic CustomFCPluginDynamic "
    "CustomGeluPluginDynamic CustomQKVToContextPluginDynamic CustomSkipLayerNormPluginDynamic "
    "DecodeBbox3DPlugin "
    "GroupNormalizationPlugin ModulatedDeformConv2d PillarScatterPlugin VoxelGeneratorPlugin";
constexpr std::string_view kBundledTrtPlugins =
    "BatchTilePlugin BatchedNMS BatchedNMSDynamic Clip DetectionLayer DisentangledAttention EfficientNMS "
    "EfficientNMS_Explicit_TF EfficientNMS_Implicit_TF EfficientNMS_ONNX FlattenConcat GenerateDetection "
    "GridAnchor "
    "GridAnchorRect InstanceNormalization LReLU MultilevelCropAndResize MultilevelProposeROI "
    "MultiscaleDeformableAttnPlugin NMS NMSDynamic Normalize PriorBox ProposalLayer PyramidROIAlign ROIAlign "
    "RPROI "
    "Region Reorg ResizeNearest SpecialSlice";

}  // namespace

int arrival_of(std::string_view op, Release release) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, int> table;
    for (const Arrival& row : kArrivals) {
      for (const std::string_view name : split_words(row.operators)) table[name] = row.release;
    }
    return table;
  }();
  if (release.rtx && is_one_of(op, kNotInRtx)) return kNever;
  if (release.rtx && is_one_of(op, kOnlyInRtx)) return release.number;
  if (const auto found = kByName.find(op); found != kByName.end()) return found->second;
  // NVIDIA's tools write other operators of the parser's own, whose first releases are not recorded.
  return op.starts_with("TRT_") ? release.number : kNever;
}

bool is_bundled_plugin(std::string_view op) {
  return is_one_of(op, kBundledPlugins) || (consume_suffix(op, "_TRT") && is_one_of(op, kBundledTrtPlugins));
}

std::string release_name(int number) { return formatted("TensorRT {}.{}", number / 100, number % 100); }

std::string Release::name() const { return rtx ? "TensorRT-RTX" : release_name(number); }

Release parse_release(std::string_view text) {
  constexpr int kOldestMajor = 6;
  constexpr std::array<int, 6> kLastMinor{0, 2, 6, 3, 16, 1};  // of 6 to 11
  if (trim(text).empty()) return {};
  if (tensorrt::Release::parse(text).is_rtx()) return {kNewestRelease, true};
  auto [major, minor, patch] = tensorrt::Version::parse(text);
  const std::string_view minor_text = before(after(trim(text), "."), ".");
  const bool whole_series = minor_text.empty() || minor_text == "x";
  if (whole_series && major >= kOldestMajor && major - kOldestMajor < std::ssize(kLastMinor))
    minor = kLastMinor.at(major - kOldestMajor);
  if (major < kOldestMajor || major > 99 || minor > 99 || !(whole_series || all_digits(minor_text))) {
    throw Error(
        formatted("{} is not a TensorRT version that models can be checked for. Give 6.0 or later, such "
                  "as 8.5 or 10.3, or rtx.",
                  quoted_name(text)));
  }
  return {(major * 100) + minor, false};
}

}  // namespace layerscope::onnx
