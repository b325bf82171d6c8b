#include <gtest/gtest.h>

#include "analyze/model/join_model.hpp"
#include "model/source_graph.hpp"

namespace layerscope {
namespace {

// A chain of these operators on a 64×64 matrix, all inside one region that launched these kernels.
Layer divided_region(const std::vector<std::string>& operators, std::vector<LayerKernel> kernels) {
  auto model = std::make_shared<SourceGraph>();
  model->tensors.resize(operators.size() + 2);
  model->tensors[0].stored = true;
  model->tensors[0].shape = model->tensors[1].shape = Shape{64, 64};
  model->inputs = {1};
  model->outputs = {static_cast<int>(operators.size()) + 1};
  for (int id = 0; id < std::ssize(operators); ++id) {
    SourceNode& node = model->nodes.emplace_back();
    node.name = "n" + std::to_string(id);
    node.op = operators[id];
    node.inputs = node.op == "MatMul" ? std::vector{id + 1, 0} : std::vector{id + 1};
    node.outputs = {id + 2};
    model->tensors[id + 2].producer = id;
  }
  Profile profile;
  profile.model = model;
  Layer& layer = profile.layers.emplace_back();
  layer.name = "{ForeignNode[n0..." + model->nodes.back().name + "]}";
  layer.kernels = std::move(kernels);
  join_model(profile, {});
  return profile.layers[0];
}

const std::string kWideProduct = "ampere_h16816gemm_256x128_ldg8_stages_32x3_tn";
const std::string kNarrowProduct = "ampere_h16816gemm_64x64_ldg8_stages_64x5_tn";
const std::string kSoftmax = "__myl_MaxrSubExpSumDivMul_0x1f";

TEST(ModelJoin, WithoutKernelsEqualWorkGetsEqualShares) {
  const Layer layer = divided_region({"MatMul", "Softmax", "MatMul"}, {});
  EXPECT_EQ(layer.source_basis, Basis::kEstimated);
  EXPECT_DOUBLE_EQ(layer.source_shares[0], layer.source_shares[2]);
  EXPECT_EQ(layer.work.value_or(Work{}).operations, (2 * 2.0 * 64 * 64 * 64) + (5 * 64 * 64));
}

// A summary gives no order, so which product ran which kernel is unknown.
TEST(ModelJoin, KernelsOfOneKindArePooled) {
  const Layer layer = divided_region({"MatMul", "Softmax", "MatMul"},
                                     {{kWideProduct, 1, 1}, {kSoftmax, 1, 5}, {kNarrowProduct, 1, 2}});
  EXPECT_EQ(layer.source_basis, Basis::kEstimated);
  EXPECT_EQ(layer.source_shares, (std::vector{0.1875, 0.625, 0.1875}));
}

TEST(ModelJoin, ASharedKernelIsDividedAmongItsOwnNodesOnly) {
  const Layer layer =
      divided_region({"MatMul", "Softmax", "MatMul"}, {{kWideProduct, 2, 2}, {kSoftmax, 1, 6}});
  EXPECT_EQ(layer.source_basis, Basis::kEstimated);
  EXPECT_EQ(layer.source_shares, (std::vector{0.125, 0.75, 0.125}));
}

TEST(ModelJoin, AKernelOfNoKnownKindGoesToTheNodesLeft) {
  const Layer layer =
      divided_region({"MatMul", "Relu", "Magic"}, {{kWideProduct, 1, 1}, {"magic_kernel", 1, 3}});
  EXPECT_DOUBLE_EQ(layer.source_shares[0], 0.25);
  EXPECT_GT(layer.source_shares[2], 0.7);
  EXPECT_FALSE(layer.work.has_value());
}

}  // namespace
}  // namespace layerscope
