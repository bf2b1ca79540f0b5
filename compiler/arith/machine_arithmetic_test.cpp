#include "arith/machine_arithmetic.h"

#include <gtest/gtest.h>

#include "arith/testing.h"

namespace tilesmith::arith {
namespace {

std::string lowered(const char* text, const char* ranges) {
  Scene scene(ranges);
  return to_string(lower_divisions(scene.analyzer, scene(text)));
}

std::string narrowed(const char* text, const char* ranges) {
  Scene scene(ranges);
  return to_string(narrow(scene.analyzer, lower_divisions(scene.analyzer, scene(text))));
}

TEST(LowerDivisions, PicksTheCheapestTypeThatIsProved) {
  EXPECT_EQ(lowered("x // 3", "x=0:99"), "index(truncdiv(u32(x), 3))");
  EXPECT_EQ(lowered("x % 3", "x=0:9999999999"), "index(truncmod(u64(x), 3))");
  EXPECT_EQ(lowered("x % 4", "x=-9:9"), "index(truncmod(u32(x + 2147483648), 4))");
  EXPECT_EQ(lowered("truncdiv(x, 3)", "x=-9:9"), "index(truncdiv(i32(x), 3))");
  EXPECT_EQ(lowered("truncdiv(x, y)", ""), "index(truncdiv(i64(x), i64(y)))");
}

TEST(LowerDivisions, CorrectsSignsUnlessAGuardSettlesThem) {
  EXPECT_EQ(lowered("eucmod(i8(x), i8(y))", ""),
            "truncmod(i8(x), i8(y)) + select(truncmod(i8(x), i8(y)) < 0, abs(i8(y)), 0)");
  EXPECT_EQ(lowered("select(x >= 0, x // 3, 0)", "x=-9:9"),
            "select(x >= 0, index(truncdiv(u32(x), 3)), 0)");
}

TEST(Narrow, KeepsTheLinearPartOfAnAddress) {
  EXPECT_EQ(narrowed("(x * 5 + y) // 3 * 8 + y", "x=0:9 y=0:4"),
            "index(truncdiv(u32(x) * 5 + u32(y), 3)) * 8 + y");
}

TEST(Narrow, NeedsProof) {
  EXPECT_EQ(narrowed("x + 1 < y", "x=0:9 y=0:2147483647"), "i32(x) + 1 < i32(y)");
  EXPECT_EQ(narrowed("x + 1 < y", "x=0:9 y=0:2147483648"), "x + 1 < y");
}

}  // namespace
}  // namespace tilesmith::arith
