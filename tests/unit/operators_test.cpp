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
  using Words = std::vector<std::string_view>;
  EXPECT_EQ(generated_words("__myl_AddMaxrSub_0x1f"), (Words{"Add", "Maxr", "Sub"}));
  EXPECT_EQ(generated_words("__myl_bb0_2_CasRes"), (Words{"Cas", "Res"}));
  EXPECT_EQ(generated_words("conv1"), Words{});
}

}  // namespace layerscope
