// A harness that cannot fail proves nothing.
#include "properties/property.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include "ir/text/parse.h"

namespace tilesmith::properties {
namespace {

std::optional<Failure> never_takes_a_maximum(std::string_view text, Context& /*context*/) {
  for (const Tensor& tensor : parse_case(text).workload.tensors) {
    if (tensor.definition && tensor.definition->reducer == Reducer::Maximum &&
        element_count(extents_of(tensor.definition->reduction_axes)) > 0) {
      return Failure{"refuted", "maximum", "it takes one"};
    }
  }
  return std::nullopt;
}

TEST(Harness, MinimizesAFalseProperty) {
  EXPECT_NONFATAL_FAILURE(expect_holds_on_tiles(never_takes_a_maximum, 1000),
                          "\nformat 1\noutput A[]: f32 = maximum(r<1; 0.0)\nschedule\n");
}

}  // namespace
}  // namespace tilesmith::properties
