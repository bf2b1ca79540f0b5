#include "ir/expr.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ir/array.h"
#include "ir/build.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

TEST(Expr, EqualStructureIsOneNodeHoweverLargeTheArenaGrows) {
  Arena arena;
  const Expr first = arena.var("x") * 4 + 1;
  for (int i = 0; i < 5000; ++i) arena.index(i);
  EXPECT_EQ(arena.var("x") * 4 + 1, first);
  EXPECT_NE(arena.floating(Type::F32, 0.0), arena.floating(Type::F32, -0.0));
}

TEST(Expr, OrderAndHashIgnoreCreationOrder) {
  Arena one;
  Arena other;
  const Expr a = one.var("a");
  const Expr b = one.var("b");
  const Expr other_b = other.var("b");
  const Expr other_a = other.var("a");
  EXPECT_TRUE(a + 1 < b + 1 && other_a + 1 < other_b + 1);
  EXPECT_EQ((a + b).hash(), (other_a + other_b).hash());
}

TEST(Expr, IllTypedOperandsAreAnInternalError) {
  Arena arena;
  EXPECT_THROW(arena.var("x") + arena.var("y", Type::F32), InternalError);
}

TEST(Expr, SubstitutionIsSimultaneousAndFollowsTheGraph) {
  Arena arena;
  const Expr x = arena.var("x");
  const Expr y = arena.var("y");
  EXPECT_EQ(to_string(substitute(x - y, {{x, y}, {y, x}})), "y - x");
  Expr doubled = x;
  for (int i = 0; i < 200; ++i) doubled = doubled + doubled;
  EXPECT_EQ(variables_in(substitute(doubled, {{x, y}})), std::vector{y});
}

TEST(Type, HalfFloatsRoundToEvenAndOverflow) {
  EXPECT_EQ(round_to(Type::F16, 2049), 2048);
  EXPECT_EQ(round_to(Type::F16, 2051), 2052);
  EXPECT_EQ(round_to(Type::F16, 65519), 65504);
  EXPECT_TRUE(std::isinf(round_to(Type::F16, 65520)));
  EXPECT_EQ(round_to(Type::F16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(round_to(Type::BF16, 257), 256);
  Array values(Type::BF16, {1});
  values.set_float(0, -259);
  EXPECT_EQ(values.float_at(0), -260);
}

TEST(Type, IntegersWrap) {
  EXPECT_EQ(wrap(Type::I8, 200), -56);
  EXPECT_EQ(wrap(Type::U16, -1), 65535);
  EXPECT_EQ(lowest(Type::I64), INT64_MIN);
  EXPECT_EQ(highest(Type::Bool), 1);
}

}  // namespace
}  // namespace tilesmith
