#include <gtest/gtest.h>

#include "fuzz/reduce/reduce.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {
namespace {

// Otherwise the reducer may trade a fault for what the compiler does with an invalid workload.
TEST(TileTargets, RejectAnInvalidWorkloadBeforeTheyScheduleIt) {
  const std::string text = R"(seed 2
    input A: f32[]
    let B[i<2, j<2]: f32 = sum(r<8; A[])
    output C[i<5]: f32 = B[index(i32(0)), i])";
  Context context;
  int tried = 0;
  for (const FuzzTarget* target : targets_for(context)) {
    if (target->reduce != reduce_tile) continue;
    EXPECT_EQ(run_case(*target, text, context).value().kind, invalid_case) << target->name;
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

}  // namespace
}  // namespace tilesmith::fuzz
