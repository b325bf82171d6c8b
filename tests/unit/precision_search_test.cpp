#include "measure/trial/precision_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

namespace layerscope {
namespace {

constexpr double kPlainMs = 100;

// Plays a whole search over 40 nodes that gain 1 ms each. `excess_at` gives the loss, in times the limit, for
// the harm that is left. The result is how many nodes each engine gave back.
std::vector<long> play(const std::function<double(int)>& harm_of,
                       const std::function<double(double)>& excess_at, double rival_ms = kPlainMs) {
  Tuning tuning{.trials = {{.verdict = Trial::Verdict::kKept, .gpu_ms = rival_ms}}, .best = 0};
  Quantization all{.type = "int8"};
  for (int at = 0; at < 40; ++at)
    all.nodes.push_back(
        {.node = std::to_string(at), .group = std::to_string(at), .gain_ms = 1, .harm = harm_of(at)});
  std::vector<long> counts;
  while (counts.size() < 20) {
    const PrecisionSearch search(tuning, {}, "int8", false);
    if (search.next() == PrecisionSearch::Step::kNone) break;
    Quantization own = counts.empty() ? all : search.for_accuracy(search.fastest());
    double harm = 0;
    for (const NodeChoice& one : own.nodes) harm += one.is_quantized() ? one.harm.value_or(0) : 0;
    own.excess = excess_at(harm);
    counts.push_back(std::ranges::count(own.nodes, NodeChoice::Spared::kForAccuracy, &NodeChoice::spared));
    const Accuracy accuracy{.outputs = {{.error = own.excess, .tolerance = {1}}}};
    const double ms = kPlainMs - 40 + static_cast<double>(counts.back());
    if (accuracy.passed() && ms < rival_ms) tuning.best = static_cast<int>(tuning.trials.size());
    tuning.trials.push_back({.change = "int8-qdq", .gpu_ms = ms, .accuracy = accuracy, .quantization = own});
  }
  return counts;
}

TEST(PrecisionSearch, AFewThatStandOutAreGivenBackAlone) {
  const auto harm = [](int at) { return at == 7 || at == 30 ? 0.49 : 0.0005; };
  EXPECT_EQ(play(harm, [](double left) { return std::min(30 * left, 20.0); }), (std::vector<long>{0, 2}));
}

TEST(PrecisionSearch, ItGrowsBolderOnlyWhileItsOwnSamplesShowRoom) {
  const auto even = [](int) { return 0.025; };
  // It jumps to 35, with a quarter of the limit, and then to 26, which passes narrowly.
  EXPECT_EQ(play(even, [](double left) { return 1.9 * left; }), (std::vector<long>{0, 35, 26}));
}

TEST(PrecisionSearch, TheFirstRefusalEndsTheBolderEngines) {
  const auto cliff = [](double left) { return left > 0.2 ? 1.9 : 0.1; };
  EXPECT_EQ(play([](int) { return 0.025; }, cliff), (std::vector<long>{0, 35, 26}));
}

TEST(PrecisionSearch, NoEngineIsBuiltThatCouldNotBeatAnotherType) {
  const std::vector<long> counts =
      play([](int) { return 0.025; }, [](double left) { return 1.9 * left; }, 70);
  EXPECT_EQ(counts.at(1), 8);
  EXPECT_LE(counts.size(), 3);
}

TEST(PrecisionSearch, ASlowEngineIsRepairedOnlyIfItCouldLead) {
  const auto next_after = [](double ms, double gain_ms) {
    const Quantization own{.type = "int8",
                           .nodes = {{.group = "a", .gain_ms = gain_ms}, {.group = "b", .gain_ms = -10}}};
    const Tuning tuning{
        .trials = {{.verdict = Trial::Verdict::kKept, .gpu_ms = kPlainMs},
                   {.change = "int8-qdq", .gpu_ms = ms, .accuracy = Accuracy{}, .quantization = own}},
        .best = 0};
    return PrecisionSearch(tuning, {}, "int8", false).next();
  };
  EXPECT_EQ(next_after(105, 5), PrecisionSearch::Step::kSpeed);
  EXPECT_EQ(next_after(115, 1), PrecisionSearch::Step::kNone);
  EXPECT_EQ(next_after(105, 0), PrecisionSearch::Step::kNone);  // as FP8's convolutions on TensorRT 10.6
}

// As an MLP's first multiplication, which leaves INT8 when its second is given back.
TEST(PrecisionSearch, ANodeThatHasLeftAlreadyIsNotAStepOfItsOwn) {
  using enum NodeChoice::Spared;
  for (const NodeChoice::Spared reason : {kUnsuited, kForSpeed}) {
    Quantization own{.type = "int8", .excess = 2};
    for (const double harm : {0.8, 0.17, 0.02, 0.005, 0.005})
      own.nodes.push_back({.group = std::to_string(own.nodes.size()), .gain_ms = 8, .harm = harm});
    const Accuracy refused{.outputs = {{.error = 2, .tolerance = {1}}}};
    Tuning tuning{.trials = {{.verdict = Trial::Verdict::kKept, .gpu_ms = kPlainMs}}, .best = 0};
    tuning.trials.push_back({.change = "int8-qdq", .gpu_ms = 60, .accuracy = refused, .quantization = own});
    own.spare("0", kForAccuracy, "");
    own.spare("1", reason, "");
    tuning.trials.push_back({.change = "int8-qdq", .gpu_ms = 76, .accuracy = refused, .quantization = own});
    const PrecisionSearch search(tuning, {}, "int8", false);
    ASSERT_EQ(search.next(), PrecisionSearch::Step::kAccuracy);
    EXPECT_EQ(search.for_accuracy(search.fastest()).nodes[2].spared, kForAccuracy);
  }
}

// As in a ResNet, whose first convolution is very slow once it has to write FP16.
TEST(PrecisionSearch, WhatANodeThatWasGivenBackSlowsDownIsTakenBackOnce) {
  using enum NodeChoice::Spared;
  Tuning tuning{.trials = {{.verdict = Trial::Verdict::kKept, .gpu_ms = kPlainMs}}, .best = 0};
  const auto search = [&] { return PrecisionSearch(tuning, {}, "int8", false); };
  const auto refuse = [&](Quantization own, double ms) {
    own.excess = 2;
    const Accuracy accuracy{.outputs = {{.error = own.excess, .tolerance = {1}}}};
    tuning.trials.push_back({.change = "int8-qdq", .gpu_ms = ms, .accuracy = accuracy, .quantization = own});
  };
  const auto reasons = [](const Quantization& own) {
    std::vector<NodeChoice::Spared> found;
    for (const NodeChoice& one : own.nodes) found.push_back(one.spared);
    return found;
  };
  refuse({.type = "int8",
          .nodes = {{.group = "stem", .gain_ms = 10, .harm = 0.01},
                    {.group = "second", .gain_ms = 2, .harm = 0.8},
                    {.group = "third", .gain_ms = 2, .harm = 0.18},
                    {.group = "rest", .gain_ms = 26, .harm = 0.01}}},
         60);
  Quantization slowed = search().for_accuracy(search().fastest());
  slowed.nodes.front().gain_ms = -25;
  refuse(slowed, 150);
  ASSERT_EQ(search().next(), PrecisionSearch::Step::kSpeed);
  EXPECT_EQ(reasons(search().for_speed()), (std::vector{kForSpeed, kForAccuracy, kNo, kNo}));

  refuse(search().for_speed(), 75);
  ASSERT_EQ(search().next(), PrecisionSearch::Step::kAccuracy);
  EXPECT_EQ(reasons(search().for_accuracy(search().fastest())),
            (std::vector{kForSpeed, kForAccuracy, kForAccuracy, kNo}));
}

}  // namespace
}  // namespace layerscope
