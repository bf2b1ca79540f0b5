#include "ir/intrinsics.h"

#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/check.h"
#include "oracle/check/compilation.h"

namespace tilesmith::oracle {
namespace {

/// A new intrinsic needs no test of its own.
TEST(Intrinsics, EachMatchesItsOwnDefinitionAndComputesIt) {
  for (const Intrinsic& intrinsic : intrinsics()) {
    for (const std::string target : {"cpu", "cuda"}) {
      std::string text =
          "target " + target + "\n" + to_string(intrinsic.workload) + "schedule\nfirst";
      for (size_t loop = 1; loop < intrinsic.loops.size(); ++loop) text += ", _";
      const Case tile =
          parse_case(text + " = loops(C)\ntensorize(first, " + std::string(intrinsic.name) + ")\n");
      const Compilation compilation = compile_case(tile, {});
      ASSERT_TRUE(compilation.kernel) << intrinsic.name;
      EXPECT_TRUE(to_string(compilation.passes.front().kernel).contains(intrinsic.name));
      const Verdict verdict = check(tile);
      EXPECT_FALSE(verdict.finding) << verdict.finding->message;
    }
  }
}

}  // namespace
}  // namespace tilesmith::oracle
