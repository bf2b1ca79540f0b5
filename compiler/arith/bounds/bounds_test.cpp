#include <gtest/gtest.h>

#include "arith/testing.h"

namespace tilesmith::arith {
namespace {

std::string bounds_of(const char* index, const char* ranges, const char* guard = "true") {
  Scene scene(ranges);
  const Interval bounds = scene.analyzer.assuming(scene(guard)).bounds(scene(index));
  return std::to_string(bounds.min) + ":" + std::to_string(bounds.max);
}

TEST(Bounds, FollowEachDivisionMode) {
  EXPECT_EQ(bounds_of("x // 4", "x=-9:9"), "-3:2");
  EXPECT_EQ(bounds_of("truncdiv(x, 4)", "x=-9:9"), "-2:2");
  EXPECT_EQ(bounds_of("eucdiv(x, -4)", "x=-9:9"), "-2:3");
  EXPECT_EQ(bounds_of("x % -4", "x=-9:9"), "-3:0");
  EXPECT_EQ(bounds_of("truncmod(x, 4)", "x=-2:9"), "-2:3");
  EXPECT_EQ(bounds_of("(x - 3) // (2 * j - 3)", "x=0:6 j=0:3"), "-3:3");
  EXPECT_EQ(bounds_of("(24 * n + 15) % 16", "n=0:9"), "7:15");
}

TEST(Bounds, SeeThatTermsDependOnOneAnother) {
  EXPECT_EQ(bounds_of("(x + 7) // 8 * 8 - x", "x=0:99"), "0:7");
  EXPECT_EQ(bounds_of("min(x + 4, y) - x", "x=0:9 y=9:99"), "0:4");
}

TEST(Bounds, UseGuards) {
  EXPECT_EQ(bounds_of("io * 4 + ii", "io=0:2 ii=0:3", "io * 4 + ii < 10"), "0:9");
  EXPECT_EQ(bounds_of("(a * 9 + b) // 4", "a=0:3 b=0:8", "a * 9 + b < 30"), "0:7");
  EXPECT_EQ(bounds_of("(a * 4 + b) * 7 + c * 2 + d", "a=0:2 b=0:3 c=0:3 d=0:1",
                      "a * 4 + b < 10 and c * 2 + d < 7"),
            "0:69");
  EXPECT_EQ(bounds_of("x - z", "x=0:9 y=0:9 z=0:9", "x < y and y < z"), "-9:-2");
  EXPECT_EQ(bounds_of("x", "x=0:9", "x != 0 and not (x > 7 or x == 7)"), "1:6");
}

TEST(Bounds, EndWhenAGuardHoldsTheSumThatIsBounded) {
  EXPECT_EQ(bounds_of("x + y", "x=0:9 y=0:9", "0 <= (x + y) // 3 - x"), "0:14");
  EXPECT_EQ(bounds_of("index(x < y)", "x=0:9 y=0:9", "select(x < y, 3, 5) + x < 9"), "0:1");
}

TEST(Bounds, FollowDataThroughCasts) {
  EXPECT_EQ(bounds_of("index(u8(x))", "x=-1:1"), "0:255");
  EXPECT_EQ(bounds_of("index(min(max(i32(f32(x)), 0), 7))", "x=0:99"), "0:7");
  EXPECT_EQ(bounds_of("index(u64(x))", "x=-1:1"), "0:9223372036854775807");
}

TEST(Congruences, PassThroughArithmeticAndGuards) {
  Scene scene("x=0:99 y=0:99");
  EXPECT_EQ(scene.analyzer.congruence(scene("12 * x + 8 * y + 7")), (Congruence{4, 3}));
  EXPECT_EQ(scene.analyzer.congruence(scene("(12 * x + 5) // 2")), (Congruence{6, 2}));
  EXPECT_EQ(scene.analyzer.assuming(scene("(x + 1) % 4 == 0")).congruence(scene("x")),
            (Congruence{4, 3}));
}

TEST(Analyzer, ProvesAnythingOnlyWhereNothingRuns) {
  Scene scene("x=0:9");
  EXPECT_FALSE(scene.analyzer.can_prove(scene("x < 9")));
  EXPECT_TRUE(scene.analyzer.with(scene("y"), {0, -1}).can_prove(scene("x < 0")));
  EXPECT_TRUE(scene.analyzer.assuming(scene("x > 9")).can_prove(scene("false")));
}

}  // namespace
}  // namespace tilesmith::arith
