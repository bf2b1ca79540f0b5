#include "cli/cases/isolated_check.h"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "ir/text/parse.h"
#include "oracle/check/check.h"

namespace tilesmith::cli {
namespace {

TEST(IsolatedCheck, BringsBackTheVerdictOrTheError) {
  constexpr std::chrono::minutes patience(10);
  const Verdict verdict = isolated_check(
      [](const Announce&) {
        return check(
            parse_case("output S[]: i8 = sum(k<4; 1)\n schedule\n k = loops(S)\n parallel(k)"));
      },
      patience);
  EXPECT_EQ(verdict.refusal.value().check, "parallel.reduction");
  EXPECT_EQ(verdict.finding.value().signature(), "unmet-expectation:expectation");
  EXPECT_THROW(
      isolated_check([](const Announce&) -> Verdict { throw InputError("bad"); }, patience),
      InputError);
}

TEST(IsolatedCheck, ACrashOrAHangIsAFinding) {
  const auto crash = [](const Announce& announce) -> Verdict {
    announce("codegen");
    std::raise(SIGSEGV);
    return {};
  };
  EXPECT_EQ(isolated_check(crash, std::chrono::minutes(10)).finding.value().signature(),
            "crash:codegen");
  const auto hang = [](const Announce&) -> Verdict {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  };
  EXPECT_EQ(isolated_check(hang, std::chrono::milliseconds(20)).finding.value().kind,
            Finding::Kind::Hang);
}

TEST(IsolatedCheck, NativeCodeCannotReadOneElementTooFar) {
  const auto read_too_far = [](std::string_view pass, Kernel& kernel) {
    if (pass != pass_names({}).back()) return;
    Arena& arena = *kernel.arena;
    const Expr beyond = arena.load(arena.tensor("A"), Type::I8, std::array{arena.index(3)});
    kernel.body.emplace_back(Store{arena.tensor("T"), {arena.index(0)}, beyond});
  };
  const auto work = [&](const Announce& announce) {
    return check(parse_case("input A: i8[3]\n output T[i<3]: i8 = A[i]"),
                 {.lower = {.after_pass = read_too_far},
                  .loop_interpreter = false,
                  .on_activity = announce});
  };
  EXPECT_EQ(isolated_check(work, std::chrono::minutes(10)).finding.value().signature(),
            "crash:compiler");
}

}  // namespace
}  // namespace tilesmith::cli
