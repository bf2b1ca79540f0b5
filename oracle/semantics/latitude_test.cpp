#include "oracle/semantics/latitude.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tilesmith::oracle {
namespace {

TEST(Latitude, ADivisionIsLooseOnlyOnADeviceThatDoesNotRoundIt) {
  const Enclosure exact = Enclosure::of(1.5);
  const double ulp = 0x1p-23;
  EXPECT_TRUE(loosened(opencl_latitude(true, true), Op::Div, Type::F32, exact).is_point());
  const Enclosure loose = loosened(opencl_latitude(false, true), Op::Div, Type::F32, exact);
  EXPECT_TRUE(loose.contains(1.5 + (2 * ulp)));
  EXPECT_FALSE(loose.contains(1.5 + (4 * ulp)));
  EXPECT_TRUE(loosened(opencl_latitude(false, true), Op::Div, Type::F64, exact).is_point());
}

TEST(Latitude, OnlyASubnormalMayFlush) {
  const Latitude flushing = opencl_latitude(true, false);
  EXPECT_TRUE(loosened(flushing, Op::Mul, Type::F32, Enclosure::of(0x1p-130)).contains(0.0));
  EXPECT_FALSE(loosened(flushing, Op::Mul, Type::F32, Enclosure::of(0x1p-126)).contains(0.0));
  EXPECT_FALSE(loosened(opencl_latitude(true, true), Op::Mul, Type::F32, Enclosure::of(0x1p-130))
                   .contains(0.0));
}

}  // namespace
}  // namespace tilesmith::oracle
