#include <gtest/gtest.h>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"
#include "base/strings.hpp"
#include "present/shorten.hpp"

namespace layerscope {

TEST(Numbers, LocalSpellings) {
  EXPECT_EQ(parse_local_number("0,25"), 0.25);
  EXPECT_EQ(parse_local_number("1,234.5"), 1234.5);
  EXPECT_EQ(parse_local_number("1.234,5"), 1234.5);
  EXPECT_EQ(parse_number(" 1e-3 "), 0.001);
}

TEST(Numbers, OnlyWholeFiniteTextIsANumber) {
  for (const char* const text : {"", "nan", "-nan", "inf", "1e999", "1.5ms", "1 2"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_integer("99999999999999999999"), std::nullopt);
}

TEST(Numbers, Units) {
  EXPECT_EQ(ms_per_unit("µs"), 0.001);
  EXPECT_EQ(ms_per_unit("s"), 1000);
  EXPECT_EQ(ms_per_unit("MB"), std::nullopt);
}

TEST(Numbers, Formats) {
  EXPECT_EQ(format_ms(0.08331), "0.0833");
  EXPECT_EQ(format_ms(115.126), "115.1");
  EXPECT_EQ(counted(18362, "layer"), "18,362 layers");
}

TEST(Statistics, Spread) {
  const Spread spread = spread_of({9, 1, 2});
  EXPECT_EQ(spread.mean, 4);
  EXPECT_EQ(spread.median, 2);
  EXPECT_EQ(spread.max, 9);
  EXPECT_EQ(spread_of({}).typical(), std::nullopt);
}

TEST(Escapes, ControlsAreSpelledOut) { EXPECT_EQ(printable("a\x1b[2Jé"), "a\\x1b[2Jé"); }

TEST(Escapes, StrayBytesAreReplaced) {
  EXPECT_EQ(valid_utf8("\xFF"
                       "caf\xE9"),
            "\uFFFDcaf\uFFFD");
}

TEST(Escapes, ShellWords) {
  EXPECT_EQ(shell_quote("model.onnx"), "model.onnx");
  EXPECT_EQ(shell_quote("$(x); y"), "'$(x); y'");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(Shorten, KeepsThePartThatDiffers) {
  const std::string filler(60, 'x');
  const auto names = shorten_distinctly({filler + "/left/" + filler, filler + "/right/" + filler}, 30, "…");
  EXPECT_TRUE(contains(names[0], "left"));
  EXPECT_TRUE(contains(names[1], "right"));
  EXPECT_LE(display_width(names[0]), 30);
}

TEST(Shorten, CountsWideCharactersTwice) {
  EXPECT_EQ(display_width("卷积a"), 5);
  EXPECT_EQ(shorten_distinctly({"caf\xe9"}, 11, "…")[0], "caf\uFFFD");
  EXPECT_LE(display_width(shorten_distinctly({"卷积卷积卷积卷积卷积卷积"}, 11, "…")[0]), 11);
}

}  // namespace layerscope
