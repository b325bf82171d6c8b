#include "measure/trial/quantizer.hpp"

#include <gtest/gtest.h>

#include "analyze/analyze.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

Profile saved_distilbert(const std::string& type) {
  Profile profile = analyze(read_paths({LAYERSCOPE_TEST_DATA "/tensorrt/10.6/distilbert-" + type}, {}), {});
  profile.model = std::make_shared<SourceGraph>();
  return profile;
}

// The whole model is one compiled region, which INT8 made no faster.
TEST(Quantizer, EachNodeOfACompiledRegionHasAGainOfItsOwn) {
  const std::string block = "/model/distilbert/transformer/layer.1/";
  Quantization int8{.type = "int8",
                    .nodes = {{.node = block + "attention/out_lin/MatMul"},
                              {.node = block + "ffn/lin1/MatMul"},
                              {.node = block + "ffn/lin2/MatMul"}}};
  note_gains(int8, saved_distilbert("fp16"), saved_distilbert("int8"));
  EXPECT_NEAR(int8.nodes[0].gain_ms.value_or(0), 0.0011, 1e-4);
  EXPECT_NEAR(int8.nodes[1].gain_ms.value_or(0), -0.0090, 1e-4);
  EXPECT_NEAR(int8.nodes[2].gain_ms.value_or(0), 0.0067, 1e-4);
}

}  // namespace
}  // namespace layerscope
