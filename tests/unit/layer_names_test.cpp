#include "tensorrt/layer_names.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "base/format.hpp"

namespace layerscope {

using Nodes = std::vector<std::string>;

TEST(LayerNames, Sources) {
  const std::vector<std::pair<const char*, Nodes>> cases{
      {"a + b || c + d", {"a", "b", "c", "d"}},
      {"conv + PWN(PWN(a), b)", {"conv", "a", "b"}},
      {"{a,b,c}", {"a", "b", "c"}},
      {"{ForeignNode[a + b...z]}", {"a", "b", "z"}},
      {"node_linear [profile 1]_myl11_2", {"node_linear"}},
      {"__myl_AddMaxrSubExpSum_myl4_2", {}},
      {"[RELU]-[aten_ops.relu.default]-[/features/1/relu]", {"/features/1/relu"}},
      {"f(x + y) + g", {"f(x + y)", "g"}},
      {"open( + g", {"open(", "g"}},
      {"a+b", {"a+b"}},
      {"Reformatting CopyNode for Input Tensor 0 to a + b", {}},
  };
  for (const auto& [name, sources] : cases) EXPECT_EQ(decode_layer_name(name).sources, sources) << name;
}

TEST(LayerNames, Roles) {
  EXPECT_EQ(decode_layer_name("a + b").role, Role::kCompute);
  for (const char* const name : {"data to nvm", "x copy", "prob input reformatter 0"}) {
    EXPECT_EQ(decode_layer_name(name).role, Role::kReformat) << name;
  }
  EXPECT_EQ(decode_layer_name("data copy finish").role, Role::kSync);
}

TEST(LayerNames, AForeignRangeHasTwoEnds) {
  const NameParts parts = split_layer_name("{ForeignNode[a + b...(Unnamed Layer* 3) [Shuffle]]}", false);
  EXPECT_EQ(Nodes(parts.pieces.begin(), parts.pieces.end()),
            (Nodes{"a", "b", "(Unnamed Layer* 3) [Shuffle]"}));
  EXPECT_EQ(parts.range_at, 2);
}

TEST(LayerNames, Affixes) {
  const std::vector<std::tuple<std::string_view, bool, std::string_view, std::optional<Affix>>> cases{
      {"reshape_before_/fc/MatMul", true, "/fc/MatMul", Affix::kOfHelper},
      {"/conv_clone_2", true, "/conv", Affix::kOfNode},
      {"squeeze_1", true, "squeeze_1", std::nullopt},
      {"squeeze_1", false, "1", Affix::kOfHelper},
      {"q_quantize_scale_node", false, "q", Affix::kOfNode},
      {"squeeze_", false, "squeeze_", std::nullopt},
  };
  for (auto [piece, only_certain, core, affix] : cases) {
    EXPECT_EQ(consume_affix(piece, only_certain), affix) << core;
    EXPECT_EQ(piece, core);
  }
}

// Whatever marks the model's names hold, they come back whole once the model vouches for them.
TEST(LayerNames, FusedNamesComeApartAgain) {
  const Nodes bits{"conv", "/a/b", " + ", ", ", "(", ")", "[0]", "...", "PWN(", "_1", "}"};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Nodes nodes(1 + (random() % 4));
    std::string name;
    for (std::size_t id = 0; id < nodes.size(); ++id) {
      nodes[id] = formatted("n{}{}{}e", id, bits[random() % bits.size()], bits[random() % bits.size()]);
      if (id == 0) {
        name = nodes[id];
      } else {
        name = random() % 2 == 0 ? formatted("{} + {}", name, nodes[id])
                                 : formatted("PWN({}, {})", name, nodes[id]);
      }
    }
    const NameParts parts = split_layer_name(
        name, false, [&](std::string_view text) { return std::count(nodes.begin(), nodes.end(), text) > 0; });
    EXPECT_EQ(Nodes(parts.pieces.begin(), parts.pieces.end()), nodes) << name;
  }
}

TEST(LayerNames, DeepNestingIsRefused) {
  std::string name;
  for (int depth = 0; depth < 100'000; ++depth) name += "PWN(";
  EXPECT_THROW(decode_layer_name(name), Error);
}

TEST(LayerNames, Metadata) {
  EXPECT_EQ(
      metadata_sources("[ONNX Layer: a[0]]\x1e[ONNX Layer: b | Local Function: f]\x1f[ONNX Layer: a[0]]"),
      (Nodes{"a[0]", "b"}));
}

}  // namespace layerscope
