#include "oracle/check/models/stored_outputs.h"

#include <gtest/gtest.h>

namespace tilesmith::oracle {
namespace {

/// `actual` in the place of the stored 1.0, which lies beside a mask.
Agreement in_place_of_one(double actual, const Excuses& excuses = {},
                          Origin origin = Origin::Runtime) {
  Array stored(Type::F32, {3});
  stored.set_float(0, 1);
  stored.set_float(1, -1e9);
  stored.set_float(2, 1);
  Array ours = stored.clone();
  ours.set_float(0, actual);
  return compare_with_stored("y", ours, stored, excuses, origin);
}

Excuses noise_of(double size) {
  Array noise(Type::F64, {3});
  noise.set_float(0, size);
  return {.noise = [=] { return noise; }};
}

TEST(StoredOutputs, AllowATenthOfAPercentWhateverLiesBeside) {
  EXPECT_FALSE(in_place_of_one(1.0009).fault);
  for (const double wrong : {1.002, 1000.0, infinity, double{NAN}})
    EXPECT_TRUE(in_place_of_one(wrong).fault);
}

TEST(StoredOutputs, AllowAnElementTheNoiseThatItHas) {
  const Agreement noisy = in_place_of_one(1.02, noise_of(0.01));
  EXPECT_FALSE(noisy.fault);
  EXPECT_EQ(noisy.clarity[0], Clarity::Clear);
  EXPECT_TRUE(in_place_of_one(1.2, noise_of(0.01)).fault);
  EXPECT_EQ(in_place_of_one(3, noise_of(2)).clarity[0], Clarity::Undecided);
}

TEST(StoredOutputs, AWideRangeExcusesOnlyTheReferencesOwnPick) {
  const Excuses range = {.range = [](int64_t) { return Enclosure{.low = 0, .high = 1}; }};
  EXPECT_TRUE(in_place_of_one(0.5, range).fault);
  EXPECT_FALSE(in_place_of_one(0.5, range, Origin::Reference).fault);
}

TEST(StoredOutputs, MustHaveTheSameShape) {
  EXPECT_EQ(
      compare_with_stored("y", Array(Type::I8, {2, 3}), Array(Type::I8, {6})).fault.value().message,
      "y is i8[2, 3], but the stored output is i8[6]");
}

}  // namespace
}  // namespace tilesmith::oracle
