#include "measure/trial/repair.hpp"

#include <gtest/gtest.h>

namespace layerscope {
namespace {

Layer product_of(const std::string& node, const std::string& precision) {
  Layer step{.name = "gemm", .is_step = true};
  step.type = "MatMul";
  step.precision = precision;
  step.sources = {node};
  return step;
}

TEST(Repair, IsDoubtedIfTheCompilerWidenedOtherProducts) {
  const Repair repair{.culprits = {{.node = "/q/MatMul", .keep = {"/q/MatMul"}}}};
  Profile fixed;
  std::vector<Layer>& steps = fixed.layers.emplace_back().steps;
  steps = {product_of("/q/MatMul", "tf32"), product_of("/k/MatMul", "fp16")};
  EXPECT_EQ(doubt_about(repair, fixed), std::nullopt);
  steps.push_back(product_of("/v/MatMul", "tf32"));
  EXPECT_NE(doubt_about(repair, fixed).value_or("").find("1 other matrix multiplication"), std::string::npos);
}

TEST(Tolerance, TheCosineCountsOnlyWhereAnOutputHasOneAndALimit) {
  EXPECT_FALSE((OutputError{.error = 0.1, .cosine = 0.999, .tolerance = {0.2, 0.9999}}.passed()));
  EXPECT_TRUE((OutputError{.error = 0.1, .cosine = 0.999, .tolerance = {0.2}}.passed()));
  EXPECT_TRUE((OutputError{.error = 0.1, .tolerance = {0.2, 0.9999}}.passed()));
  EXPECT_FALSE((OutputError{.tolerance = {0.2}}.passed()));
}

}  // namespace
}  // namespace layerscope
