#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "oracle/equivalence/equivalence.h"

namespace tilesmith::oracle {
namespace {

/// Whether `form` is a sum of dequantized products, over the reals. It may use `P`, the sums of the
/// bytes' products, and `Q`, the sums of the weights.
bool is_the_dequantized_product(const std::string& form, int terms = 12) {
  const std::string inputs =
      fmt::format("input X: u8[{0}]\ninput Z: u8[]\ninput W: i8[{0}, 3]\ninput S: f32[]\n", terms);
  const std::string plain = fmt::format(
      "output Y[j<3]: f32 = sum(k<{}; f32(i32(X[k]) - i32(Z[])) * S[] * f32(W[k, j]))", terms);
  const std::string rewritten = fmt::format(R"(
    let P[j<3]: i32 = sum(k<{0}; i32(X[k]) * i32(W[k, j]))
    let Q[j<3]: i32 = sum(k<{0}; i32(W[k, j]))
    output Y[j<3]: f32 = {1})",
                                            terms, form);
  return verify_form(parse_case(inputs + plain).workload, parse_case(inputs + rewritten).workload,
                     Equivalence::Verdict::OverReals, {.seed = 7})
      .holds();
}

TEST(IntegersAsReals, AZeroPointMayLeaveASum) {
  EXPECT_TRUE(is_the_dequantized_product("f32(P[j] - i32(Z[]) * Q[j]) * S[]"));
  EXPECT_FALSE(is_the_dequantized_product("f32(P[j]) * S[]"));
  EXPECT_FALSE(is_the_dequantized_product("f32(P[j] - i32(Z[]) * Q[0]) * S[]"));
  EXPECT_FALSE(is_the_dequantized_product("f32(P[j] - i32(i8(Z[])) * Q[j]) * S[]"));
}

TEST(IntegersAsReals, NothingMayWrap) {
  EXPECT_TRUE(is_the_dequantized_product("f32(P[j] - i32(Z[]) * Q[j]) * S[]", 32768));
  EXPECT_FALSE(is_the_dequantized_product("f32(P[j] - i32(Z[]) * Q[j]) * S[]", 70000));
  EXPECT_FALSE(is_the_dequantized_product("f32(i16(P[j] - i32(Z[]) * Q[j])) * S[]"));
}

TEST(IntegersAsReals, LargeNumbersDoNotRound) {
  EXPECT_TRUE(
      is_the_dequantized_product("f32(P[j] + 16777217 - i32(Z[]) * Q[j] - 16777217) * S[]"));
  EXPECT_FALSE(
      is_the_dequantized_product("f32(P[j] + 16777217 - i32(Z[]) * Q[j] - 16777216) * S[]"));
}

}  // namespace
}  // namespace tilesmith::oracle
