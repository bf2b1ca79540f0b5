#include "oracle/stored_outputs.h"

#include <gtest/gtest.h>

namespace tilesmith::oracle {
namespace {

/// Whether `actual` may stand for the stored 1.0, in an output whose largest value is 100.
bool stands_for_one(double actual, std::optional<Enclosure> range) {
  Array stored(Type::F32, {2});
  stored.set_float(0, 1);
  stored.set_float(1, 100);
  Array ours = stored.clone();
  ours.set_float(0, actual);
  return !compare_with_stored("y", ours, stored, range ? [&](int64_t) { return *range; } : Bound());
}

TEST(StoredOutputs, AllowATenthOfAPercentAndTheReferencesBound) {
  EXPECT_TRUE(stands_for_one(1.0009, Enclosure::of(1.0009)));
  EXPECT_FALSE(stands_for_one(1.002, Enclosure::of(1.002)));
  EXPECT_TRUE(stands_for_one(1.002, Enclosure{.low = 1.001, .high = 1.003}));
  EXPECT_FALSE(stands_for_one(NAN, Enclosure::of(NAN)));
}

TEST(StoredOutputs, WithoutAUsefulBoundGoByTheLargestValue) {
  for (const auto& range : {std::optional<Enclosure>(), std::optional(Enclosure::anything())}) {
    EXPECT_TRUE(stands_for_one(1.09, range));
    EXPECT_FALSE(stands_for_one(1.11, range));
    EXPECT_FALSE(stands_for_one(infinity, range));
  }
}

TEST(StoredOutputs, TheWholeRangeOfAProbabilityExcusesOnlyTheReferencesOwnPick) {
  Array stored(Type::F32, {});
  stored.set_float(0, 0.5);
  const Bound bound = [](int64_t) { return Enclosure{.low = 0, .high = 1}; };
  EXPECT_TRUE(compare_with_stored("y", Array(Type::F32, {}), stored, bound));
  EXPECT_FALSE(compare_with_stored("y", Array(Type::F32, {}), stored, bound, Origin::Reference));
}

TEST(StoredOutputs, MustHaveTheSameShape) {
  EXPECT_EQ(compare_with_stored("y", Array(Type::I8, {2, 3}), Array(Type::I8, {6})).value().message,
            "y is i8[2, 3], but the stored output is i8[6]");
}

}  // namespace
}  // namespace tilesmith::oracle
