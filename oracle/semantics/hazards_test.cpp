#include "oracle/semantics/hazards.h"

#include <gtest/gtest.h>

#include "driver/inputs.h"
#include "ir/text/parse.h"
#include "oracle/semantics/reference.h"

namespace tilesmith::oracle {
namespace {

std::set<Hazard> hazards_in(const std::string& definition) {
  const Case tile =
      parse_case("input A: i8[2] = [100, 0]\ninput F: f32[2] = [300.0, 0.0]\n" + definition);
  const Arrays inputs = inputs_for(tile);
  return Reference(tile.workload, inputs).hazards();
}

TEST(Hazards, AreThoseThatTheValuesMeet) {
  using enum Hazard;
  using Set = std::set<Hazard>;
  EXPECT_EQ(hazards_in("output B[i<2]: i8 = A[i] + 27"), Set{});
  EXPECT_EQ(hazards_in("output B[i<2]: i8 = A[i] + 28"), Set{Overflow});
  EXPECT_EQ(hazards_in("output B[]: i8 = sum(k<2; A[0])"), Set{Overflow});
  EXPECT_EQ(hazards_in("output B[i<2]: u8 = u8(-A[i])"), Set{Overflow});
  EXPECT_EQ(hazards_in("output B[i<2]: u8 = u8(F[i])"), Set{Overflow});
  EXPECT_EQ(hazards_in("output B[i<2]: i8 = 1 // A[i]"), Set{DivisionByZero});
  EXPECT_EQ(hazards_in("output B[i<2]: i8 = select(A[i] != 0, 1 // A[i], 0)"), Set{});
  EXPECT_EQ(hazards_in("output B[i<2]: f32 = F[i] / F[i]"), Set{Nan});
  EXPECT_EQ(hazards_in("output B[i<2]: f32 = 1.0 / F[i]"), Set{Infinity});
  EXPECT_EQ(hazards_in("output B[]: f32 = maximum(k<3; select(k < 2, F[k], -inf))"), Set{});
  // Another compiler computes what no output needs, too.
  EXPECT_EQ(hazards_in("let L[i<2]: i8 = 1 // A[i]\noutput B[]: i8 = L[0]"), Set{DivisionByZero});
}

}  // namespace
}  // namespace tilesmith::oracle
