#include "tensorrt/release.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "base/format.hpp"
#include "tensorrt/parser_support.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope::tensorrt {

TEST(Releases, AsPeopleWriteThem) {
  const std::vector<std::pair<const char*, Version>> cases{
      {"8.5.3.1", {8, 5, 3}}, {" v10.3 ", {10, 3}}, {"11", {11}}, {"8.x", {8}}, {"", {}}, {"-1.2", {0, 2}}};
  for (const auto& [text, version] : cases) EXPECT_EQ(Version::parse(text), version) << text;
}

TEST(Releases, WhatEachHas) {
  const std::vector<std::tuple<const char*, Feature, bool>> cases{
      {"8.2.1", Feature::kMemoryPools, false},   {"8.4", Feature::kMemoryPools, true},
      {"10.16", Feature::kPrecisionFlags, true}, {"11.0", Feature::kPrecisionFlags, false},
      {"1.7.0", Feature::kMemoryPools, true},    {"rtx", Feature::kPrecisionFlags, false},
      {"10.7", Feature::kJetsonDla, true},       {"11.1", Feature::kJetsonDla, false},
      {"11.4.1", Feature::kJetsonDla, true},
  };
  for (const auto& [text, feature, has] : cases) {
    EXPECT_EQ(Release::parse(text).has(feature), has) << text;
    EXPECT_EQ(Release::parse(text).lacks(feature), !has) << text;
  }
  EXPECT_FALSE(Release::parse("").has(Feature::kMemoryPools) ||
               Release::parse("").lacks(Feature::kMemoryPools));
}

TEST(Releases, ABannerGivesItsVersionBack) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const int major = 5 + static_cast<int>(random() % 8);
    const Version version{major, static_cast<int>(random() % (major < 10 ? 10 : 20)),
                          static_cast<int>(random() % 20)};
    const int number = (major * (major < 10 ? 1'000 : 10'000)) + (version.minor * 100) + version.patch;
    EXPECT_EQ(Version::parse(version_in_banner(formatted("RUNNING [TensorRT v{}] # trtexec", number))),
              version);
  }
  EXPECT_EQ(version_in_banner("RUNNING TensorRT.trtexec # trtexec"), "");
}

TEST(Releases, TheParsersReleaseIsTheLastOfASeries) {
  EXPECT_EQ(onnx::parse_release("8").name(), "TensorRT 8.6");
  EXPECT_EQ(onnx::parse_release("1.7").name(), "TensorRT-RTX");
  EXPECT_EQ(onnx::arrival_of("LayerNormalization", {}), 806);
  for (const char* text : {"5.1", "8.five", "eight"}) EXPECT_THROW(onnx::parse_release(text), Error) << text;
}

TEST(Releases, AdviceIsSpeltForTheRelease) {
  const auto advice = [](const char* release) {
    const RunFacts run{.host = Host::kTrtexec, .tensorrt = release};
    return tensorrt::Setup(run).advise("[[<plugins>]][[ <fp16>]]");
  };
  EXPECT_EQ(advice("8.2.1"), "--plugins=LIB --fp16");
  EXPECT_EQ(advice("10.3.0"), "--staticPlugins=LIB --fp16");
  EXPECT_EQ(advice("1.7.0"), "--staticPlugins=LIB");
}

}  // namespace layerscope::tensorrt
