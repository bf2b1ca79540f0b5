#include "arith/simplify/polynomial.h"

#include <gtest/gtest.h>

#include "arith/testing.h"

namespace tilesmith {
namespace {

TEST(Polynomial, EqualOnesMultiplyOutToOneExpression) {
  arith::Scene read("");
  EXPECT_EQ(multiplied_out(read("(a + b) * (a - b)")), multiplied_out(read("a * a - b * b")));
  EXPECT_EQ(multiplied_out(read("(a // 2 + 1) * (b * 3)")),
            multiplied_out(read("3 * b + b * (a // 2) * 3")));
  EXPECT_EQ(multiplied_out(read("(a + 1) * b - a * b - b")), read("0"));
  EXPECT_NE(multiplied_out(read("(a + b) * (a + b)")), multiplied_out(read("a * a + b * b")));
}

TEST(Polynomial, OneThatWouldOverflowStaysAsItIs) {
  arith::Scene read("");
  const Expr huge = read("(a * 4294967296 + 1) * (b * 4294967296 + 1)");
  EXPECT_EQ(multiplied_out(huge), huge);
  EXPECT_FALSE(exact_quotient(huge, read("a")));
}

TEST(Polynomial, AQuotientIsExactOrNull) {
  arith::Scene read("");
  const auto quotient = [&](const char* dividend, const char* divisor) {
    return exact_quotient(read(dividend), read(divisor));
  };
  EXPECT_EQ(quotient("b * p * 6 + b * t * 6", "(p + t) * 2"), multiplied_out(read("b * 3")));
  EXPECT_EQ(quotient("a * a - 1", "a + 1"), multiplied_out(read("a - 1")));
  EXPECT_EQ(quotient("0", "a"), read("0"));
  EXPECT_FALSE(quotient("a * b + 1", "a"));
  EXPECT_FALSE(quotient("a * 3", "2"));
  EXPECT_FALSE(quotient("a", "a - a"));
}

}  // namespace
}  // namespace tilesmith
