#include "fuzz/generate/case.h"

#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "oracle/check/check.h"

namespace tilesmith::fuzz {
namespace {

// A worker that is killed from outside leaves its last attempt as the finding.
TEST(GenerateCase, AnAttemptAtAStepThatIsRefusedPassesWhenReplayed) {
  std::vector<std::string> attempts;
  Context context{.on_attempt = [&](std::string_view text) {
    if (text.contains("\nschedule\n")) attempts.emplace_back(text);
  }};
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Choices choices(seed);
    generate_case(choices, context);
  }
  int refused = 0;
  for (const std::string& text : attempts) {
    try {
      const Verdict verdict = check(parse_case(text), {.optimizations = {}});
      EXPECT_FALSE(verdict.finding) << text;
      refused += verdict.refusal ? 1 : 0;
    } catch (const InputError&) {
      continue;  // The step is malformed.
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace tilesmith::fuzz
