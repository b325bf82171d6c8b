#include "measure/load/growth.hpp"

#include <gtest/gtest.h>

namespace layerscope {
namespace {

TEST(Growth, AModuleThatOnlyOnePointNamesIsLeftOut) {
  const std::vector<Growth> found =
      growth_of_modules({{.modules = {{"attn", 1}}}, {.modules = {{"attn", 3}, {"(unplaced kernels)", 9}}}});
  ASSERT_EQ(found.size(), 1);
  ASSERT_EQ(found.front().parts.size(), 1);
  EXPECT_EQ(found.front().parts.front().name, "attn");
}

}  // namespace
}  // namespace layerscope
