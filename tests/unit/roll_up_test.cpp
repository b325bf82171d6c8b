// Matching layers, and the sums that every view must keep.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analyze/analyze.hpp"
#include "analyze/diff/diff.hpp"
#include "analyze/groups/groups.hpp"
#include "analyze/join/match_names.hpp"
#include "base/format.hpp"
#include "model/validate.hpp"

namespace layerscope {
namespace {

using Rows = std::vector<std::pair<std::string, double>>;

Profile profile_of(const Rows& rows) {
  Evidence file{.times = LayerTable{}};
  for (const auto& [name, ms] : rows) file.times->layers.push_back({.name = name, .mean_ms = ms});
  return analyze({file}, {});
}

// Nodes in nested modules, fused in runs of any length.
Rows random_engine(std::mt19937& random) {
  constexpr std::array kOps{"Conv", "Relu", "Add", "MatMul", "MaxPool"};
  Rows rows;
  for (std::size_t node = 0; node < 40; ++node) {
    const std::string name =
        formatted("/m{}/b{}/{}_{}", node / 10, node / 3, kOps.at(node % kOps.size()), node);
    if (!rows.empty() && random() % 3 == 0) {
      rows.back().first += " + " + name;
      continue;
    }
    if (random() % 8 == 0) rows.emplace_back("Reformatting CopyNode for Input Tensor 0 to " + name, 0.01);
    rows.emplace_back(name, static_cast<double>(random() % 1'000) / 1'000);
  }
  return rows;
}

TEST(Matching, ByNameAndOccurrence) {
  const auto layers = [](const std::vector<std::string>& names) {
    std::vector<Layer> named;
    for (const std::string& name : names) named.push_back({.name = name});
    return named;
  };
  EXPECT_EQ(match_by_name(layers({"x", "y", "x", "z"}), layers({"y", "x", "x"})),
            (std::vector{1, 0, 2, kUnmatched}));
  EXPECT_EQ(match_by_name(layers({"a  + b [profile 1]"}), layers({"a + b"})), std::vector{0});
}

TEST(Matching, AShuffledEngineMatchesItself) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    const std::vector<Layer> layers = profile_of(random_engine(random)).layers;
    std::vector<Layer> shuffled = layers;
    std::shuffle(shuffled.begin(), shuffled.end(), random);
    const std::vector<int> matches = match_by_name(layers, shuffled);
    for (std::size_t id = 0; id < layers.size(); ++id)
      EXPECT_EQ(shuffled.at(matches[id]).name, layers[id].name);
  }
}

TEST(Matching, ADiffHoldsEachLayerOnceHoweverItWasFused) {
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    const Profile before = profile_of(random_engine(random)), after = profile_of(random_engine(random));
    std::array<std::vector<int>, 2> seen;
    for (const DiffGroup& group : diff_profiles(before, after).groups) {
      for (const std::size_t side : {0, 1})
        seen.at(side).insert(seen.at(side).end(), group.sides[side].layers.begin(),
                             group.sides[side].layers.end());
    }
    for (std::vector<int>& ids : seen) {
      std::sort(ids.begin(), ids.end());
      EXPECT_EQ(std::adjacent_find(ids.begin(), ids.end()), ids.end());
    }
    EXPECT_EQ(seen[0].size(), before.layers.size());
    EXPECT_EQ(seen[1].size(), after.layers.size());
  }
}

TEST(RollUp, Groups) {
  const Profile profile =
      profile_of({{"/a/x/Conv", 4}, {"/a/y/MaxPool", 2}, {"/b/z/Conv", 1}, {"data to nvm", 0.5}});
  const std::vector<std::tuple<GroupBy, int, Rows>> cases{
      {GroupBy::kModule, 1, {{"a", 6}, {"b", 1}, {"(reformats and copies)", 0.5}}},
      {GroupBy::kModule, 2, {{"a.x", 4}, {"a.y", 2}, {"b.z", 1}, {"(reformats and copies)", 0.5}}},
      {GroupBy::kType, 1, {{"Convolution", 5}, {"Pooling", 2}, {"Reformat", 0.5}}},
      {GroupBy::kPrecision, 1, {{"(unknown)", 7.5}}},
  };
  for (const auto& [by, depth, wanted] : cases) {
    Rows found;
    for (const Group& group : group_layers(profile, by, depth).groups)
      found.emplace_back(group.name, *group.mean_ms);
    EXPECT_EQ(found, wanted);
  }
}

TEST(RollUp, EveryGroupingAddsUp) {
  std::mt19937 random(3);
  for (int round = 0; round < 70; ++round) {
    const Profile profile = profile_of(random_engine(random));
    validate(profile);
    double sum = 0;
    for (const Group& group : group_layers(profile, static_cast<GroupBy>(round % 7), 1 + (round % 3)).groups)
      sum += *group.mean_ms;
    EXPECT_NEAR(sum, *profile.total_ms, 1e-9);
  }
}

TEST(Validation, CatchesEachKindOfBreach) {
  const std::vector<void (*)(Profile&)> breaches{
      [](Profile& p) { p.layers[0].name.clear(); },
      [](Profile& p) { p.layers[0].reported_ms = -1; },
      [](Profile& p) { p.layers[0].engine = 1; },
      [](Profile& p) { p.layers[0].source_shares = {0.5}; },
      [](Profile& p) { p.total_ms = 4; },
      [](Profile& p) { p.edges = {{1, 0}}; },
      [](Profile& p) { p.findings = {{.id = "x", .layers = {2}}}; },
  };
  for (const auto breach : breaches) {
    Profile profile = profile_of({{"a", 1}, {"b", 2}});
    validate(profile);
    breach(profile);
    EXPECT_THROW(validate(profile), std::logic_error);
  }
}

}  // namespace
}  // namespace layerscope
