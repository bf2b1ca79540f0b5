#include "ir/sizes.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "support/error.h"

namespace tilesmith {
namespace {

constexpr const char* joined_rows = R"(size m = 0:5
size n = 1:8 at 2
input A: i32[n] = [1, 2]
input B: i32[m]
output C[i<m + n]: i32 = select(i < n, A[i], B[i - n])
)";

TEST(Sizes, ALengthIsMadeOfSizesAndWholeNumbers) {
  Arena arena;
  const Expr n = arena.open_size("n", 1, 8);
  EXPECT_TRUE(is_length(max(floordiv(n * n, 2) - floormod(n, 3), min(n, 4) + 1)));
  EXPECT_FALSE(is_length(n + arena.var("i")));
  EXPECT_FALSE(is_length(binary(Op::TruncDiv, n, 2)));
  EXPECT_FALSE(is_length(select(lt(n, 4), n, 4)));
}

TEST(Sizes, TheCapacityHoldsEveryValueOfALength) {
  Arena arena;
  const Expr n = arena.open_size("n", 1, 8);
  const Expr m = arena.open_size("m", 0, 5);
  for (const Expr length : {n * m, n - m, floordiv(m - 3, n) + 3, floormod(m * 7, n), -m + 5}) {
    int64_t most = 0;
    for (int64_t point = 0; point < 48; ++point)
      most = std::max(most, value_of(length, {{"n", 1 + (point % 8)}, {"m", point / 8}}));
    EXPECT_EQ(capacity_of(length), most) << to_string(length);
  }
  EXPECT_EQ(value_of(floordiv(m - 3, n), {{"n", 2}, {"m", 0}}), -2);
  EXPECT_EQ(value_of(floormod(m - 3, n), {{"n", 2}, {"m", 0}}), 1);
}

TEST(Sizes, ALengthThatCouldOverflowOrDivideByZeroIsBadInput) {
  Arena arena;
  const Expr n = arena.open_size("n", 0, max_size);
  EXPECT_THROW(capacity_of(floordiv(arena.index(8), n)), InputError);
  EXPECT_THROW(capacity_of(n * n * n), InputError);
  EXPECT_EQ(capacity_of(floordiv(arena.index(8), max(n, 1))), 8);
}

TEST(Sizes, FixingOneLeavesTheOthersOpen) {
  const Workload workload = parse_case(joined_rows).workload;
  const Workload partly = at_sizes(workload, {{"n", 2}});
  EXPECT_EQ(to_string(partly.tensors[2]), "output C[i<m + 2]: i32 = select(i < 2, A[i], B[i - 2])");
  EXPECT_EQ(partly.tensors[2].shape, Shape{7});
  const Workload closed = at_sizes(partly, {{"m", 0}});
  EXPECT_TRUE(sizes_of(closed).empty());
  EXPECT_EQ(closed.tensors[2].shape, Shape{2});
  EXPECT_THROW(at_sizes(workload, {{"n", 0}}), InputError);
  EXPECT_THROW(at_sizes(workload, {{"m", 6}}), InputError);
}

TEST(Sizes, ListedValuesLastOnlyAtTheirOwnSize) {
  const Case tile = parse_case(joined_rows);
  EXPECT_TRUE(at_sizes(tile, {{"n", 2}}).workload.tensors[0].values);
  EXPECT_FALSE(at_sizes(tile, {{"n", 3}}).workload.tensors[0].values);
}

TEST(Sizes, ANarrowerRangeLowersTheCapacities) {
  const Workload workload = parse_case(joined_rows).workload;
  const Workload narrow = with_size(workload, workload.arena->open_size("m", 1, 2));
  EXPECT_EQ(workload.tensors[2].shape, Shape{13});
  EXPECT_EQ(narrow.tensors[2].shape, Shape{10});
  EXPECT_EQ(narrow.tensors[2].definition->axes[0].extent, 10);
}

}  // namespace
}  // namespace tilesmith
