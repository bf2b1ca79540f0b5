#include "arith/validate.h"

#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

/// Empty for a valid definition.
std::string complaint(const std::string& definition) {
  const Case tile = parse_case("input A: f32[8]\ninput N: i32[8]\noutput B" + definition);
  try {
    validate(tile.workload);
    return "";
  } catch (const InputError& error) {
    return std::to_string(error.position().line) + ": " + error.what();
  }
}

TEST(Validate, AcceptsWhatGuardsMakeSafe) {
  EXPECT_EQ(complaint("[i<9]: f32 = select(i >= 1, A[i - 1], 0.0)"), "");
  EXPECT_EQ(complaint("[i<8]: f32 = select(i == 0, 0.0, A[7 // i])"), "");
  EXPECT_EQ(complaint("[i<8]: f32 = A[min(max(index(N[i]), 0), 7)]"), "");
  EXPECT_EQ(complaint("[i<8]: f32 = select(N[i] >= 0 and N[i] < 8, A[index(N[i])], 0.0)"), "");
  EXPECT_EQ(complaint("[i<0]: f32 = A[i + 99]"), "");
}

TEST(Validate, EnumeratesWhereAnalysisCannotTell) {
  EXPECT_EQ(complaint("[i<6]: f32 = A[i * (5 - i)]"), "");
  EXPECT_EQ(complaint("[i<8]: i64 = i64(9 // (i * i - 2))"), "");
}

TEST(Validate, NamesAPointAtFault) {
  EXPECT_EQ(complaint("[i<8]: f32 = A[i + 1]"),
            "3: A[i + 1] reads out of bounds (dimension 0 has extent 8) at i = 7");
  EXPECT_EQ(complaint("[i<8]: f32 = A[7 // i]"), "3: 7 // i divides by zero at i = 0");
  EXPECT_EQ(complaint("[i<8]: i64 = i64(i * 4611686018427387904 // 3)"),
            "3: i * 4611686018427387904 overflows 64 bits at i = 2");
  EXPECT_EQ(complaint("[i<8]: bool = i > 0 and A[i - 1] > 0.0"),
            "3: A[i - 1] reads out of bounds (dimension 0 has extent 8) at i = 0");
}

TEST(Validate, AScanReadsOnlyEarlierStepsOfItsOwnRow) {
  EXPECT_EQ(complaint("[t<8, j<8]: f32 = scan(t; select(t > 0, B[t - 1, 7 - j], A[j]))"), "");
  EXPECT_EQ(complaint("[t<8]: f32 = scan(t; B[max(t - 1, 0)])"),
            "3: B[max(t - 1, 0)] reads a step that is not an earlier one at t = 0");
  EXPECT_EQ(complaint("[j<8, t<8]: f32 = scan(t; select(t > 0, B[7 - j, t - 1], A[j]))"),
            "3: B[7 - j, t - 1] must keep the index j, whose axis comes before the scan's");
}

TEST(Validate, RejectsWhatItCannotProve) {
  EXPECT_TRUE(complaint("[i<8]: f32 = A[index(N[i])]").ends_with("it depends on data"));
  EXPECT_TRUE(complaint("[i<9999, j<9999]: i64 = i64(9 // (i * i - 2 * j * j + 3))")
                  .ends_with("there are too many points to try"));
}

}  // namespace
}  // namespace tilesmith
