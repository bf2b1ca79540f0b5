#include "analysis/iteration_map.h"

#include <gtest/gtest.h>

#include "analysis/region.h"
#include "arith/enumerate.h"
#include "arith/testing.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// The loops that `invert` recovers, having checked their values at every point.
std::string recovered(const char* loops, std::initializer_list<std::string_view> indices,
                      const char* condition = "true") {
  Scene scene("");
  const Access access = scene.access(loops, indices, condition);
  std::vector<Expr> element;
  Substitution touched;
  for (const Expr index : access.indices) {
    touched[element.emplace_back(scene("e" + std::to_string(element.size())))] = index;
  }
  const Substitution inverse = invert(scene.analyzer, access, element);

  std::string names;
  for (const Axis& loop : access.loops) {
    if (!inverse.contains(loop.var)) continue;
    names += loop.var.name();
    const Expr is_right = eq(substitute(inverse.at(loop.var), touched), loop.var);
    EXPECT_TRUE(for_each_point(access.loops, access.condition, {&is_right, 1},
                               [](auto values) { return values[0] == 1; }))
        << loop.var.name() << " = " << to_string(inverse.at(loop.var));
  }
  return names;
}

TEST(Invert, UndoesSplitsAndFusions) {
  EXPECT_EQ(recovered("a=0:2 b=0:3", {"a * 4 + b"}), "ab");
  EXPECT_EQ(recovered("f=0:23", {"f // 4", "f % 4"}), "f");
  EXPECT_EQ(recovered("a=0:2 b=0:1 c=0:2", {"a * 4 + (b * 3 + c)"}, "b * 3 + c < 4"), "abc");
  EXPECT_EQ(recovered("a=0:4 b=0:4", {"(a * 5 + b) // 6", "(a * 5 + b) % 6"}, "a * 5 + b < 24"),
            "ab");
  EXPECT_EQ(recovered("f=0:11", {"f % 3 * 4 + f // 3"}), "f");
}

TEST(Invert, UsesDigitsThatAGuardPins) {
  EXPECT_EQ(recovered("f=0:255", {"f // 128", "f % 128 % 16 * 8 + f % 128 // 16"},
                      "f % 128 % 16 * 8 + f % 128 // 16 < 1"),
            "f");
}

TEST(Invert, ReadsSimplifiedForms) {
  EXPECT_EQ(recovered("f=0:63", {"f // 8", "f // 2 % 4", "f % 2"}), "f");
  EXPECT_EQ(recovered("a=0:2 b=0:3", {"11 - b - 4 * a"}), "ab");
  EXPECT_EQ(recovered("a=0:2 u=0:0", {"a"}), "au");
  EXPECT_EQ(recovered("a=0:3 b=0:8", {"a * 2 + (a + b) // 4", "(a + b) % 4"}), "ab");
  EXPECT_EQ(recovered("a=0:3 b=0:3", {"a + b", "b"}), "ab");
  EXPECT_EQ(recovered("f=0:23", {"truncdiv(f, 4)", "eucmod(f, 4)"}), "f");
}

TEST(Invert, LeavesOutWhatIsNotDetermined) {
  EXPECT_EQ(recovered("a=0:2 b=0:4", {"a * 4 + b"}), "");
  EXPECT_EQ(recovered("f=0:63", {"f // 8", "f % 2"}), "");
  EXPECT_EQ(recovered("a=0:3 b=0:3 c=0:3", {"b + a * 8 + c"}), "a");
  EXPECT_EQ(recovered("i=0:3 k=0:3", {"i"}), "i");
}

}  // namespace
}  // namespace tilesmith::arith
