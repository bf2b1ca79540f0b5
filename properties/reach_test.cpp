// The other properties mean nothing for a primitive that no generated case uses.
#include <gtest/gtest.h>

#include "fuzz/generate/case.h"
#include "properties/property.h"
#include "schedule/schema.h"

namespace tilesmith::properties {
namespace {

TEST(Reach, EveryPrimitiveIsAccepted) {
  constexpr int most_cases = 2000;
  Choices choices(seed());
  Context context;
  for (const Schema* schema : schemas()) {
    const Target target = parse_target(schema->suits(Target()) ? "cpu" : "cuda");
    context.focus = schema->name;
    const std::string accepted = "accepted/" + context.focus;
    for (int i = 0; i < most_cases && context.counters[accepted] == 0; ++i) {
      fuzz::generate_case(choices, context, target);
    }
    EXPECT_GT(context.counters[accepted], 0)
        << schema->name << " was never accepted, under TILESMITH_SEED=" << seed();
  }
}

}  // namespace
}  // namespace tilesmith::properties
