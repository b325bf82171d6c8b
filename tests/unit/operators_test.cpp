#include "tensorrt/operators.hpp"

#include <gtest/gtest.h>

#include "tensorrt/compiled_kernels.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {

TEST(Operators, EveryKindOfEvidenceGivesTheSameName) {
  struct Case {
    std::string_view name, layer_type, node;
    const char *op, *kernel;
  };
  for (const Case& one : std::vector<Case>{
           {"Convolution", "CaskConvolution", "/stem/Conv", "Conv", "sm80_xmma_fprop_implicit_gemm_f16f16"},
           {"Deconvolution", "CaskDeconvolutionV2", "up/ConvTranspose_1", "ConvTranspose",
            "sm80_xmma_dgrad_implicit_gemm"},
           {"MatMul", "MatrixMultiply", "fc1", "Gemm", "ampere_h16816gemm_256x128"},
           {"Softmax", "CaskSoftMaxV2", "prob", "Softmax", "softmax_warp_forward"},
           {"Pooling", "TiledPooling", "/pool/MaxPool", "AveragePool", "sm50_xmma_pooling_fw_4d"},
           {"Resize", "Resize", "upsample_1", "Resize", "cuResizeLayer::bilinear"},
       }) {
    EXPECT_EQ(name_of(operation_of_type(one.layer_type)), one.name);
    EXPECT_EQ(name_of(guess_operation(one.node)), one.name);
    EXPECT_EQ(name_of(onnx::operator_of({.op = one.op}).operation), one.name);
    EXPECT_EQ(name_of(kernel_operation(one.kernel)), one.name);
  }
}

TEST(Operators, EachIsFoundByItsOwnName) {
  for (auto index = 0; index <= static_cast<int>(Operation::kDla); ++index) {
    const auto operation = static_cast<Operation>(index);
    EXPECT_EQ(operation_of_type(name_of(operation)), operation) << index;
  }
  EXPECT_EQ(name_of(Operation::kScatter), "Scatter");
  EXPECT_EQ(operation_of_type("NonZero"), Operation::kUnknown);
}

TEST(Operators, TheWordsOfAGeneratedKernel) {
  using enum Word;
  using Words = std::vector<Word>;
  EXPECT_EQ(generated_words("__myl_AddMaxrSub_0x1f"), (Words{kAdd, kMax, kSub}));
  EXPECT_EQ(generated_words("__myl_bb0_2_CasRes"), (Words{kCast, kReshape}));
  EXPECT_EQ(generated_words("conv1"), Words{});
}

TEST(Operators, AGeneratedKernelIsClassedByWhatItComputes) {
  for (const auto& [kernel, type] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"__myl_bb0_19_ResTraResAddCasMeaSub", "Normalization"},
           {"__myl_MoveMeanSubMulMeanAddSqrtDivMulMulAdd_myl9_0", "Normalization"},
           {"__myl_bb0_17_DivCasErfCasAddMulMul", "Activation"},
           {"__myl_bb0_15_MaxSubExpSumDivMul", "Softmax"},
           {"__myl_CorrAddRelu_0x1", "Convolution"},
           {"__myl_bb0_20_TraSliSliResTra", "Shuffle"},
           {"mha2", "Attention"}}) {
    EXPECT_EQ(name_of(operation_of_generated(kernel)), type) << kernel;
  }
}

}  // namespace layerscope
