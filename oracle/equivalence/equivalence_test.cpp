#include "oracle/equivalence/equivalence.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "driver/compile.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/check.h"
#include "oracle/equivalence/prime_field.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

/// A difference must come with a case that fails, once it has been through a file.
std::string verdict_on_pair(const std::string& inputs, const std::string& first,
                            const std::string& second) {
  const Equivalence found =
      verify_same(parse_case(inputs + first).workload, parse_case(inputs + second).workload,
                  {.seed = 7, .seconds_for_a_witness = 600});
  EXPECT_EQ(found.evidence.has_value(), found.verdict == Equivalence::Verdict::Different);
  if (found.evidence) {
    const Verdict replayed = check(parse_case(to_string(*found.evidence)), {.optimizations = {}});
    EXPECT_EQ(replayed.finding.value().kind, Finding::Kind::UnmetExpectation);
  }
  return std::string(to_string(found.verdict));
}

std::string beside_product(const std::string& other) {
  return verdict_on_pair("input A: f32[20, 48]\ninput B: f32[48, 30]\n",
                         "output C[i<20, j<30]: f32 = sum(k<48; A[i, k] * B[k, j])", other);
}

std::string with_term(const std::string& term) {
  return beside_product("output C[i<20, j<30]: f32 = sum(k<48; " + term + ")");
}

std::string on_elements(const std::string& type, const std::string& first,
                        const std::string& second) {
  const std::string output = "output R[i<3]: " + type + " = ";
  return verdict_on_pair(fmt::format("input X: {0}[3]\ninput Y: {0}[3]\ninput Z: {0}[3]\n", type),
                         output + first, output + second);
}

TEST(SameAs, TermsMayComeInAnyOrderAndGrouping) {
  EXPECT_EQ(with_term("B[47 - k, j] * A[i, 47 - k]"), "equivalent");
  EXPECT_EQ(with_term("f32(f64(A[i, k])) * B[k, j]"), "equivalent");
  EXPECT_EQ(beside_product(R"(
    let P[i<20, j<30, b<5]: f32 = sum(k<10; select(b * 10 + k < 48, A[i, b * 10 + k] * B[b * 10 + k, j], 0.0))
    output C[i<20, j<30]: f32 = sum(b<5; P[i, j, b]))"),
            "equivalent");
  EXPECT_EQ(beside_product(R"(
    let P[i<20, j<30]: f32 = sum(k<40; A[i, k] * B[k, j])
    let Q[i<20, j<30]: f32 = sum(k<8; A[i, k + 40] * B[k + 40, j])
    output C[i<20, j<30]: f32 = P[i, j] + Q[i, j])"),
            "equivalent");
}

TEST(SameAs, RejectsAProductThatIsWrongInOnePlaceOrOnRareValues) {
  EXPECT_EQ(with_term("select(i == 13 and j == 7 and k == 30, 0.0, A[i, k] * B[k, j])"),
            "different");
  EXPECT_EQ(with_term("A[i, k] * B[k, select(k == 9 and j == 4, 5, j)]"), "different");
  EXPECT_EQ(with_term("min(A[i, k], 1e20) * B[k, j]"), "different");
  EXPECT_EQ(with_term("f32(f16(A[i, k])) * B[k, j]"), "different");
  EXPECT_EQ(with_term("select(A[i, k] == 0.3173, 0.0, A[i, k]) * B[k, j]"), "different");
}

TEST(SameAs, FindsTheInputOnWhichASkippedTermOfAMaximumWins) {
  EXPECT_EQ(
      verdict_on_pair("input X: f32[3, 4000]\n", "output M[i<3]: f32 = maximum(k<4000; X[i, k])",
                      "output M[i<3]: f32 = maximum(k<3998; X[i, select(k < 1234, k, k + 2)])"),
      "different");
}

TEST(SameAs, TellsRoundingFromValue) {
  EXPECT_EQ(on_elements("f32", "X[i] - Y[i] * Z[i]", "-(Z[i] * Y[i]) + X[i] * 1.0"), "equivalent");
  EXPECT_EQ(on_elements("f32", "X[i] + Y[i] + Z[i]", "X[i] + (Y[i] + Z[i])"),
            "equivalent-over-reals");
  EXPECT_EQ(on_elements("f32", "(X[i] + Y[i]) / Z[i]", "X[i] / Z[i] + Y[i] * 0.5 / (Z[i] / 2.0)"),
            "equivalent-over-reals");
  EXPECT_EQ(on_elements("f32", "fma(X[i], Y[i], Z[i])", "X[i] * Y[i] + Z[i]"),
            "equivalent-over-reals");
  EXPECT_EQ(on_elements("f64", "X[i]", "X[i] * 2305843009213693952.0"), "different");
  EXPECT_EQ(on_elements("f16", "X[i] * Y[i]", "f16(f32(X[i]) * f32(Y[i]))"), "equivalent");
}

TEST(SameAs, AcceptsASoftmaxWithAndWithoutItsShift) {
  const std::string rest =
      "\nlet S[i<4]: f32 = sum(k<9; E[i, k])\noutput Y[i<4, k<9]: f32 = E[i, k] / S[i]";
  EXPECT_EQ(
      verdict_on_pair(
          "input X: f32[4, 9]\n", "let E[i<4, k<9]: f32 = exp(X[i, k])" + rest,
          "let M[i<4]: f32 = maximum(k<9; X[i, k])\nlet E[i<4, k<9]: f32 = exp(X[i, k] - M[i])" +
              rest),
      "equivalent-over-reals");
}

TEST(SameAs, IntegersWrapInTheirOwnType) {
  EXPECT_EQ(on_elements("i32", "X[i] + Y[i] - Z[i] + 3", "3 - (Z[i] - Y[i]) + X[i]"), "equivalent");
  EXPECT_EQ(on_elements("u8", "max(X[i] % 8, 9)", "9"), "equivalent");
  EXPECT_EQ(on_elements("u8", "(X[i] + Y[i]) // 2", "u8((u16(X[i]) + u16(Y[i])) // 2)"),
            "different");
  EXPECT_EQ(on_elements("i32", "X[i] // 4", "truncdiv(X[i], 4)"), "different");
  EXPECT_EQ(on_elements("i32", "X[i]", "select(X[i] == 123456789, 0, X[i])"), "different");
  EXPECT_EQ(verdict_on_pair("input X: u8[9]\n", "output S[]: i32 = sum(k<9; i32(X[k]))",
                            "let N[]: u8 = sum(k<9; X[k])\noutput S[]: i32 = i32(N[])"),
            "different");
}

TEST(SameAs, IntegersThatAre2To64ApartAreNotTheSame) {
  EXPECT_EQ(verdict_on_pair("const C: u64[1] = [18446744073709551615]\n",
                            "output Y[]: u64 = min(C[0], 5)", "output Y[]: u64 = C[0]"),
            "different");
  const std::string ends =
      "const C: i64[4] = [9223372036854775807, -9223372036854775807, 1000000, 1000002]\n";
  EXPECT_EQ(verdict_on_pair(ends, "output Y[]: i64 = max(C[0], C[1])", "output Y[]: i64 = C[1]"),
            "different");
  EXPECT_EQ(
      verdict_on_pair(ends, "output Y[]: bool = C[0] < C[1]", "output Y[]: bool = C[2] < C[3]"),
      "different");
  EXPECT_EQ(
      verdict_on_pair("input X: u8[]\n", "output Y[]: f32 = f32(u64(X[]) + 18446744073709551360)",
                      "output Y[]: f32 = f32(i64(X[]) - 256)"),
      "different");
}

TEST(SameAs, AdditionsThatBothSpellOutKeepTheirOrder) {
  EXPECT_EQ(verdict_on_pair("input X: f32[3]\nlet S[i<3]: f32 = sum(k<1; X[i])\n",
                            "output Y[]: f32 = S[0] + S[1] + S[2]",
                            "output Y[]: f32 = S[0] + (S[1] + S[2])"),
            "equivalent-over-reals");
}

TEST(SameAs, TheRealsExcuseNoNanAndNoNarrowerRange) {
  EXPECT_EQ(on_elements("f32", "X[i]", "X[i] + f32(i > 9) * -inf"), "different");
  EXPECT_EQ(on_elements("f32", "X[i]", "X[i] + 0.0 * log(-1.0 - abs(X[i]))"), "different");
  EXPECT_EQ(on_elements("bf16", "X[i]", "bf16(f16(X[i]))"), "different");
}

TEST(SameAs, TriesNanAndEachBool) {
  EXPECT_EQ(on_elements("f32", "max(X[i], 0.0)", "select(X[i] > 0.0, X[i], 0.0)"), "different");
  EXPECT_EQ(verdict_on_pair("input X: bool[400]\n", "output M[]: bool = maximum(k<400; X[k])",
                            "output M[]: bool = maximum(k<398; X[k])"),
            "different");
}

TEST(SameAs, TwoIndicesMayBeTheSameData) {
  const auto with_table = [](const std::string& values) {
    return "const T: f32[3, 3] = [" + values +
           "]\noutput Y[]: f32 = T[min(max(index(I[0]), 0), 2), min(max(index(J[]), 0), 2)]";
  };
  EXPECT_EQ(verdict_on_pair("input I: i32[1]\nlet J[]: i32 = maximum(k<1; I[k])\n",
                            with_table("1, 2, 3, 4, 5, 6, 7, 8, 9"),
                            with_table("1, 2, 5, 4, 3, 6, 7, 8, 9")),
            "different");
}

TEST(SameAs, AnAccumulatorsWidthShows) {
  EXPECT_EQ(verdict_on_pair("input X: f32[9]\n", "output S[]: f64 = sum(k<9; f64(X[k]))",
                            "let N[]: f32 = sum(k<9; X[k])\noutput S[]: f64 = f64(N[])"),
            "equivalent-over-reals");
}

TEST(SameAs, AGatherIsItsChoiceAndAllThatItChoosesFrom) {
  const auto gather = [](const std::string& table, const std::string& row) {
    return verdict_on_pair(
        "input T: f32[50, 4]\ninput I: i32[2]\n",
        "output Y[i<2, j<4]: f32 = T[min(max(index(I[i]), 0), 49), j]",
        fmt::format("let U[j<4, r<50]: f32 = {}\noutput Y[i<2, j<4]: f32 = U[j, {}]", table, row));
  };
  EXPECT_EQ(gather("T[r, j]", "min(max(index(I[i]), 0), 49)"), "equivalent");
  EXPECT_EQ(gather("T[r, j]", "min(max(index(I[i]), 0), 48)"), "different");
  EXPECT_EQ(gather("T[select(r == 49, 0, r), j]", "min(max(index(I[i]), 0), 49)"), "different");
}

TEST(SameAs, ASearchDependsOnWhereEachTermIs) {
  EXPECT_EQ(verdict_on_pair("input X: f32[9]\n", "output I[]: i64 = argmax(k<9; X[k])",
                            "output I[]: i64 = argmax(k<9; X[8 - k])"),
            "different");
  EXPECT_EQ(verdict_on_pair("input X: i8[9]\n", "output I[]: i64 = argmax(k<9; X[k])",
                            "output I[]: i64 = argmin(k<9; X[k])"),
            "different");
}

TEST(SameAs, IsUnknownWhereFormulasDifferAndValuesDoNot) {
  EXPECT_EQ(on_elements("i8", "X[i] * (Y[i] + Z[i])", "X[i] * Y[i] + X[i] * Z[i]"), "unknown");
}

TEST(SameAs, NeedsTheSameInputsAndOutputs) {
  EXPECT_THROW(verdict_on_pair("input X: f32[3]\n", "output Y[i<3]: f32 = X[i]",
                               "output Y[i<2]: f32 = X[i]"),
               InputError);
}

TEST(VerifyKernel, SeesARaceThatLeavesTheValuesRightWhenItRunsInOrder) {
  const Case tile = parse_case(
      "input X: f32[64]\noutput S[]: f32 = sum(k<64; X[k])\nschedule\n k = loops(S)\n parallel(k)");
  CompileOptions options = compile_options({}, native_cpu(), CompileOptions::Goal::Kernel);
  options.schedule.waived_checks = {"parallel.reduction"};
  const Equivalence found =
      verify_kernel(tile, compile(tile.workload, tile.trace, options).value().kernel, {});
  EXPECT_EQ(found.verdict, Equivalence::Verdict::Different);
  EXPECT_EQ(found.kind, Finding::Kind::Race);
}

TEST(VerifyKernel, GivesUpAtOnceOnALongScanThatGathersFromItself) {
  const auto verdict_at = [](int steps) {
    const Case tile = parse_case(
        fmt::format("input P: i32[{0}]\noutput S[t<{0}]: i32 = "
                    "scan(t; select(t > 0, S[min(max(index(P[t]), 0), t - 1)], 0) + P[t])",
                    steps));
    const CompileOptions options = compile_options({}, native_cpu(), CompileOptions::Goal::Kernel);
    return verify_kernel(tile, compile(tile.workload, tile.trace, options).value().kernel, {})
        .verdict;
  };
  EXPECT_EQ(verdict_at(100), Equivalence::Verdict::Equivalent);
  EXPECT_EQ(verdict_at(100'000), Equivalence::Verdict::Unknown);
}

TEST(VerifyKernel, GivesUpOnMoreMemoryThanItIsAllowed) {
  const Case tile = parse_case("input X: f32[64]\noutput Y[i<64]: f32 = X[i] + 1");
  const CompileOptions options = compile_options({}, native_cpu(), CompileOptions::Goal::Kernel);
  const Kernel kernel = compile(tile.workload, tile.trace, options).value().kernel;
  EXPECT_EQ(verify_kernel(tile, kernel, {.most_words = 1000}).verdict,
            Equivalence::Verdict::Equivalent);
  EXPECT_EQ(verify_kernel(tile, kernel, {.most_words = 100}).verdict,
            Equivalence::Verdict::Unknown);
}

TEST(PrimeField, AgreesWithArithmeticIn128Bits) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const PrimeField field(seed);
    const Word prime = field.minus_one() + 1;
    Choices choices(seed);
    std::array<std::array<Word, 63>, 5> words{};
    auto& [a, b, c, result, inverse] = words;
    for (auto& operand : std::span(words).first(3)) {
      for (Word& word : operand)
        word = choices.pick<Word>(
            {choices.bits(), choices.bits(), 0, 1, prime - 1, prime, UINT64_MAX, UINT32_MAX});
    }
    field.multiply_add(a.data(), b.data(), c.data(), result.data(), a.size());
    field.invert(a.data(), inverse.data(), a.size());
    for (size_t i = 0; i < a.size(); ++i) {
      const unsigned __int128 wide = a[i];
      EXPECT_EQ(result[i], static_cast<Word>(((wide * b[i]) + c[i]) % prime));
      EXPECT_EQ(static_cast<Word>(wide * inverse[i] % prime), a[i] % prime == 0 ? 0 : 1);
    }
    EXPECT_EQ(static_cast<Word>(static_cast<unsigned __int128>(field.element(-0.375)) * 8 % prime),
              prime - 3);
  }
}

}  // namespace
}  // namespace tilesmith::oracle
