#include "measure/trial/smallest_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/statistics.hpp"

namespace layerscope {
namespace {

using Numbers = std::vector<std::size_t>;

TEST(SmallestSet, FindsExactlyWhatIsNeededAndTriesNothingTwice) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::size_t count = 1 + (random() % 40);
    const std::set<std::size_t> needed{random() % count, random() % count, random() % (1 + (count / 4))};
    std::set<Numbers> tried;
    const auto found = find_smallest_set({1, count / 2, count}, [&](const Numbers& items) {
      EXPECT_TRUE(tried.insert(items).second);
      return std::optional(std::ranges::includes(items, needed));
    });
    ASSERT_TRUE(found && found->proven);
    EXPECT_EQ(found->items, Numbers(needed.begin(), needed.end()));
  }
}

TEST(SmallestSet, ClaimsNoMoreThanItCouldTry) {
  int left = 2;
  const auto found = find_smallest_set({16}, [&](const Numbers& items) {
    return left-- > 0 ? std::optional(items.front() == 0) : std::nullopt;
  });
  ASSERT_TRUE(found);
  EXPECT_FALSE(found->proven);
  EXPECT_EQ(found->items.size(), 8);
  EXPECT_FALSE(find_smallest_set({1, 4}, [](const Numbers&) { return std::optional(false); }));
}

TEST(MarginOfMean, HoldsTheTrueMeanNinetyNineTimesInAHundred) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  int missed = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::vector<double> turns(16);
    std::ranges::generate(turns, [&] { return noise(random); });
    missed += std::abs(*spread_of(turns).mean) > margin_of_mean(turns) ? 1 : 0;
  }
  EXPECT_NEAR(missed, 100, 35);
}

}  // namespace
}  // namespace layerscope
