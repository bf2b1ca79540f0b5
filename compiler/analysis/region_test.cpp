#include "analysis/region.h"

#include <gtest/gtest.h>

#include "arith/testing.h"

namespace tilesmith::arith {
namespace {

/// As `first : extent`, for each dimension.
std::string spans_of(Scene& scene, const std::vector<Access>& accesses, const Shape& shape) {
  std::string text;
  for (const Span& span : region(scene.arena, scene.analyzer, accesses, shape)) {
    text +=
        (text.empty() ? "" : ", ") + to_string(span.first) + " : " + std::to_string(span.extent);
  }
  return text;
}

TEST(Region, IsTightOnTilesAndStencils) {
  Scene s("io=0:7");
  EXPECT_EQ(spans_of(s, {s.access("ii=0:3 k=0:9", {"io * 4 + ii", "k"})}, {32, 10}),
            "io * 4 : 4, 0 : 10");
  EXPECT_EQ(
      spans_of(s, {s.access("ii=0:3", {"io * 4 + ii + 2"}), s.access("j=0:3", {"io * 4 + j"})},
               {34}),
      "io * 4 : 6");
  EXPECT_EQ(spans_of(s, {s.access("ii=0:3 r=0:2", {"(io * 4 + ii) * 2 + r"})}, {65}), "io * 8 : 9");
  EXPECT_EQ(spans_of(s, {s.access("ii=0:3", {"31 - (io * 4 + ii)"})}, {32}), "28 - io * 4 : 4");
}

TEST(Region, FollowsFusedThenSplitLoops) {
  Scene s("fo=0:15");
  EXPECT_EQ(spans_of(s, {s.access("fi=0:3", {"(fo * 4 + fi) // 8", "(fo * 4 + fi) % 8"})}, {8, 8}),
            "fo // 2 : 1, fo % 2 * 4 : 4");
  EXPECT_EQ(spans_of(s, {s.access("fi=0:2", {"(fo * 3 + fi) // 8", "(fo * 3 + fi) % 8"})}, {6, 8}),
            "fo * 3 // 8 : 2, 0 : 8");
}

TEST(Region, UsesGuardsAndClamps) {
  Scene s("i=0:15");
  EXPECT_EQ(spans_of(s, {s.access("a=0:1 b=0:3", {"i * 6 + a * 4 + b"}, "a * 4 + b < 6")}, {96}),
            "i * 6 : 6");
  EXPECT_EQ(spans_of(s, {s.access("j=0:17", {"j"}, "j >= i and j < i + 3")}, {18}), "i : 3");
  EXPECT_EQ(spans_of(s, {s.access("r=0:2", {"min(i + r, 15)"})}, {16}), "i : 3");
  EXPECT_EQ(spans_of(s, {s.access("r=0:2", {"r"}, "r > 5")}, {16}), "0 : 0");
}

TEST(Region, FallsBackToTheWholeDimension) {
  Scene s("i=0:3");
  EXPECT_EQ(spans_of(s, {s.access("j=0:3", {"i * j"})}, {10}), "0 : 10");
  // Its first element could not be computed at i = 0.
  EXPECT_EQ(spans_of(s, {s.access("j=0:0", {"6 // i"}, "i > 0")}, {7}), "2 : 5");
}

}  // namespace
}  // namespace tilesmith::arith
