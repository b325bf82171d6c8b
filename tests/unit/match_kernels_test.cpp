#include "analyze/join/match_kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace layerscope {
namespace {

using Places = std::vector<int>;

KernelName generated(const std::string& stem, char hash) {
  return {"__myl_" + stem, "__myl_" + stem + "_0x" + std::string(32, hash)};
}

TEST(MatchKernels, PairsRecurringNamesByOccurrence) {
  const std::vector<KernelName> block{generated("Add", 'a'), {"__myl_Fc", "gemm"}, generated("Tra", 'b')};
  std::vector<KernelName> kernels = block;
  kernels.insert(kernels.end(), block.begin(), block.end());
  EXPECT_EQ(match_kernels(kernels, kernels), (Places{0, 1, 2, 3, 4, 5}));
}

TEST(MatchKernels, FollowsKernelsThatStreamsReordered) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    Places order(1 + (random() % 30));
    std::iota(order.begin(), order.end(), 0);
    std::vector<KernelName> listed;
    std::vector<KernelName> launched;
    for (const int row : order) listed.push_back({"node" + std::to_string(row), "gemm"});
    std::ranges::shuffle(order, random);
    for (const int row : order) launched.push_back(listed[static_cast<std::size_t>(row)]);
    EXPECT_EQ(match_kernels(launched, listed), order);
  }
}

TEST(MatchKernels, GivesARowAllOfItsKernels) {
  const std::vector<KernelName> listed{{"a", "gemm"}, {"b", "gemm"}};
  EXPECT_EQ(match_kernels({{"a", "gemm"}, {"a", "reduce_split"}, {"b", "gemm"}}, listed), (Places{0, 0, 1}));
}

TEST(MatchKernels, LeavesAStrangerUnmatched) {
  const std::vector<KernelName> listed{{"a", "gemm"}, {"b", "gemm"}};
  EXPECT_EQ(match_kernels({{"a", "gemm"}, {"c", "other"}, {"b", "gemm"}}, listed),
            (Places{0, kUnmatched, 1}));
}

// These names are from a BERT with dynamic shapes, on TensorRT 10.6.
TEST(MatchKernels, PassesOverWhatALaunchAddsAfterTheHash) {
  const std::string kernel = "__myl_AddSqrDivMulMulAddResTra_0x30179c3dc29d2ced723a9a6a871d695d";
  Layer step, row;
  step.is_step = true;
  step.name = kernel + "_com_vec";
  step.detail.range = "__myl_AddSqrDivMulMulAddResTra";
  row.name = "__myl_AddSqrDivMulMulAddResTra_myl0_2";
  row.detail.tactic = kernel + "_vec";
  EXPECT_EQ(match_kernels({kernel_name_of(step)}, {kernel_name_of(row)}), (Places{0}));
}

TEST(MatchKernels, RefusesAnotherBuildsCode) {
  EXPECT_EQ(match_kernels({generated("Add", 'a'), generated("Tra", 'b')},
                          {generated("Add", 'c'), generated("Tra", 'd')}),
            (Places{kUnmatched, kUnmatched}));
}

}  // namespace
}  // namespace layerscope
