#include "measure/trial/mlps.hpp"

#include <gtest/gtest.h>

#include "analyze/analyze.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

// Quantises every multiplication but the MLPs' second ones, or with those too. Gives the modules of those
// that the rule takes back.
std::vector<std::string> taken_back(const SourceGraph& model, bool has_seconds, const std::string& rest) {
  Quantization int8{.type = "int8", .rest = rest};
  for (const SourceNode& node : model.nodes) {
    // GPT-2's export has its modules only in the names of its weights.
    const std::string place = node.op == "Gemm" ? model.tensors[node.input(1)].name : node.name + node.module;
    const auto has = [&](const char* part) { return place.find(part) != std::string::npos; };
    const bool is_second = has("fc2") || has("mlp.c_proj") || (has("output/dense") && !has("attention"));
    if ((node.op == "MatMul" || node.op == "Gemm") && (has_seconds || !is_second))
      int8.nodes.push_back({.node = node.name, .module = place, .group = node.name});
  }
  spare_before_wide_gelus(int8, model);
  std::vector<std::string> places;
  for (const NodeChoice& one : int8.nodes) {
    if (!one.is_quantized()) places.push_back(one.module);
  }
  return places;
}

void expect_mlps(const std::string& file, const std::string& first, std::size_t count) {
  SCOPED_TRACE(file);
  const Profile profile = analyze(read_paths({LAYERSCOPE_TEST_DATA "/" + file + ".onnx.gz"}, {}), {});
  EXPECT_EQ(taken_back(*profile.model, true, "fp16"), std::vector<std::string>{});
  EXPECT_EQ(taken_back(*profile.model, false, "fp32"), std::vector<std::string>{});
  const std::vector<std::string> places = taken_back(*profile.model, false, "fp16");
  EXPECT_EQ(places.size(), count);
  for (const std::string& place : places) EXPECT_NE(place.find(first), std::string::npos) << place;
}

TEST(Mlps, ARealExportsFirstMultiplicationLeavesInt8OnlyIfItsSecondIsInFp16) {
  expect_mlps("transformers/bert", "intermediate/dense", 3);
  expect_mlps("transformers/gpt2", "mlp.c_fc", 3);
  expect_mlps("transformers/vit", "fc1", 3);
  expect_mlps("transformers/swin", "fc1", 4);
  expect_mlps("transformers/whisper", "fc1", 4);
  expect_mlps("tensorrt/10.6/deit", "fc1", 4);
  expect_mlps("tensorrt/10.6/convnext", "fc1", 5);
}

}  // namespace
}  // namespace layerscope
