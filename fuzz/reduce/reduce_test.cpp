#include "fuzz/reduce/reduce.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "arith/validate.h"
#include "fuzz/reduce/edits.h"
#include "fuzz/reduce/minimize.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "schedule/schedule.h"

namespace tilesmith::fuzz {
namespace {

constexpr std::string_view large_case = R"(
seed 4711
input Image: f64[12, 10]
const Weights: f64[10, 6]
let Scaled[y<12, x<10]: f64 = Image[y, x] * 3.0 + 1.0
let Product[y<12, f<6]: f64 = sum(x<10; Scaled[y, x] * Weights[x, f])
output Result[y<12, f<6]: f64 = max(erf(Product[y, f] - 2.0), 0.0)
output Other[y<12]: i16 = i16(y % 5)
schedule
  y, f, x = loops(Product)
  yo, yi = split(y, [_, 5])
  a, b, c = split(x, [_, 3, 2])
  compute_at(Scaled, yo)
  unroll(c)
  Cache = cache_write(Result, local)
expect same
)";

/// A stand-in for a fault: the case is valid, all its steps are accepted, and it has these words.
StillFails has_words(const std::vector<std::string>& words) {
  return [words](const std::string& text) {
    try {
      const Case tile = parse_case(text);
      validate(tile.workload);
      return replay(tile.workload, tile.trace.value_or(Trace{})) &&
             std::ranges::all_of(words, [&](const std::string& w) { return text.contains(w); });
    } catch (const InputError&) {
      return false;
    }
  };
}

std::string as_printed(std::string_view text) {
  return to_string(parse_case(text));
}

TEST(ReduceTile, LeavesOnlyTheOperationThatMatters) {
  EXPECT_EQ(reduce_tile(std::string(large_case), has_words({"erf"})),
            as_printed("output A[]: f32 = erf(0.0)\nschedule\nexpect safe"));
}

TEST(ReduceTile, ShrinksExpressionsWhereTheFaultNeedsDeadCode) {
  const std::string text = "let Dead[]: f32 = erf(2.0)\noutput B[]: f32 = tanh(3.0) + exp(4.0)";
  EXPECT_EQ(
      reduce_tile(text, has_words({"erf", "tanh"})),
      as_printed("let A[]: f32 = erf(0.0)\noutput B[]: f32 = tanh(0.0)\nschedule\nexpect safe"));
}

TEST(ReduceTile, KeepsAStepAndWhatItNeeds) {
  EXPECT_EQ(reduce_tile(std::string(large_case), has_words({"unroll"})), as_printed(R"(
output A[]: f32 = sum(r<1; 0.0)
schedule
  l1 = loops(A)
  unroll(l1)
expect safe)"));
}

TEST(ReduceTile, SpellsOutTheDefaultSchedule) {
  const std::string text = "input X: f32[64]\noutput Y[i<64]: f32 = X[i] * 2.0\n";
  const std::string reduced = reduce_tile(text, [](const std::string& candidate) {
    return !parse_case(candidate).trace || has_words({"vectorize"})(candidate);
  });
  EXPECT_TRUE(reduced.contains("vectorize")) << reduced;
}

TEST(ReduceTile, PinsAndShrinksInputs) {
  const std::string text = "input X: i32[4] = [5, 77, -3, 9]\noutput Y[]: i32 = X[1]\nschedule\n";
  EXPECT_TRUE(reduce_tile(text, has_words({"77"})).contains("[0, 77, 0, 0]"));
}

TEST(CanonicalNames, MakeRenamedCasesEqual) {
  const auto canonical = [](std::string_view text) {
    return to_string(with_canonical_names(parse_case(text)));
  };
  EXPECT_EQ(canonical("input B: f32[4]\noutput A[j<4]: f32 = sum(i<4; B[i] * B[j])\n"
                      "schedule\nx, y = loops(A)\nx, z = split(x, [2, 2])\nunroll(x)"),
            as_printed("input A: f32[4]\noutput B[i<4]: f32 = sum(r<4; A[r] * A[i])\n"
                       "schedule\nl1, _ = loops(B)\nl2, _ = split(l1, [2, 2])\nunroll(l2)"));
}

TEST(ReduceBytes, KeepsTheBytesThatMatter) {
  const auto unbalanced = [](const std::string& text) {
    return text.contains("[(") && text.contains('?');
  };
  EXPECT_EQ(reduce_bytes("one line\nand [(another one\nwhy? because\n", unbalanced), "[(?");
}

FuzzTarget target_that(std::optional<Failure> (*run)(std::string_view, Context&)) {
  return {.name = "test", .run = run, .reduce = reduce_bytes};
}

bool without_limit() {
  return true;
}

TEST(Minimize, KeepsACrashApartFromAnotherFailure) {
  const FuzzTarget target =
      target_that([](std::string_view text, Context&) -> std::optional<Failure> {
        if (text.contains('a') && text.contains('b')) std::abort();
        if (text.contains('a')) return Failure{"wrong-value", "a", ""};
        return std::nullopt;
      });
  const auto found = minimize(target, "xxaxxbxx", {}, without_limit);
  EXPECT_EQ(found.value().text, "ab");
  EXPECT_EQ(found.value().failure.signature(), "crash:test");
  EXPECT_FALSE(minimize(target, "xxbxx", {}, without_limit));
}

TEST(Minimize, CallsAFlakyCaseFlaky) {
  // The case is a path, and fails only when it can remove it.
  const FuzzTarget target =
      target_that([](std::string_view path, Context&) -> std::optional<Failure> {
        if (std::filesystem::remove(path)) return Failure{"wrong-value", "luck", ""};
        return std::nullopt;
      });
  std::string folder = testing::TempDir() + "flaky-XXXXXX";
  const auto found = minimize(target, mkdtemp(folder.data()), {}, without_limit);
  EXPECT_TRUE(found.value().flaky);
  EXPECT_EQ(found.value().text, folder);
}

}  // namespace
}  // namespace tilesmith::fuzz
