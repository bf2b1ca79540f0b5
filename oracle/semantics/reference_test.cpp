#include "oracle/semantics/reference.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "ir/text/parse.h"
#include "oracle/check/answers.h"
#include "oracle/semantics/samples.h"

namespace tilesmith::oracle {
namespace {

/// The last tensor's elements, as a finding would show them.
std::string answers_to(const std::string& text) {
  const Case tile = parse_case(text);
  const Arrays inputs = inputs_for(tile);
  const Tensor& last = tile.workload.tensors.back();
  Reference reference(tile.workload, inputs);
  std::vector<std::string> shown(element_count(last.shape));
  for (int64_t offset = 0; offset < std::ssize(shown); ++offset) {
    shown[offset] = to_string(*reference.element(last.name, offset), last.type);
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

Tally tally_of(const std::string& text, ValueStyle style = ValueStyle::Real) {
  const Case tile = parse_case(text);
  return Answers(tile.workload, inputs_for(tile, style)).tally();
}

TEST(Reference, DividesInEachModeAndNeverTraps) {
  const std::string data =
      "input X: i8[6] = [7, -7, 7, -7, 5, -128]\n input Y: i8[6] = [2, 2, -2, -2, 0, -1]\n"
      "output T[i<6]: i8 = ";
  EXPECT_EQ(answers_to(data + "X[i] // Y[i]"), "3, -4, -4, 3, 0, -128");
  EXPECT_EQ(answers_to(data + "X[i] % Y[i]"), "1, 1, -1, -1, 5, 0");
  EXPECT_EQ(answers_to(data + "truncdiv(X[i], Y[i])"), "3, -3, -3, 3, 0, -128");
  EXPECT_EQ(answers_to(data + "truncmod(X[i], Y[i])"), "1, -1, 1, -1, 5, 0");
  EXPECT_EQ(answers_to(data + "eucdiv(X[i], Y[i])"), "3, -4, -3, 4, 0, -128");
  EXPECT_EQ(answers_to(data + "eucmod(X[i], Y[i])"), "1, 1, 1, 1, 5, 0");
}

TEST(Reference, TreatsTheTopHalfOfU64AsLarge) {
  const std::string top = "input X: u64[1] = [18446744073709551615]\n output T[]: ";
  EXPECT_EQ(answers_to(top + "u64 = max(X[0], 1) // 2"), "9223372036854775807");
  EXPECT_EQ(answers_to(top + "i64 = i64(index(X[0]))"), "9223372036854775807");
  EXPECT_EQ(answers_to(top + "i64 = i64(X[0])"), "-1");
  EXPECT_EQ(answers_to(top + "u64 = u64(f32(X[0]))"), "18446744073709551615");
}

TEST(Reference, CastsSaturateAndRoundOnce) {
  EXPECT_EQ(answers_to("input X: f32[5] = [nan, inf, -1.5, 255.9, 256.0]\n"
                       "output T[i<5]: u8 = u8(X[i])"),
            "0, 255, 0, 255, 255");
  // 2^60 + 2^52 + 1 is just above a tie of bf16's. By way of a double it would be on it.
  EXPECT_EQ(
      answers_to("input X: i64[1] = [1157425104234217473]\n output T[]: i64 = i64(bf16(X[0]))"),
      "1161928703861587968");
  EXPECT_EQ(
      answers_to("input X: f32[2] = [65519.0, 65520.0]\n output T[i<2]: f32 = f32(f16(X[i]))"),
      "65504.0, inf");
}

TEST(Reference, EmptyReductionsGiveTheirIdentities) {
  const std::string data = "input F: f32[0]\n input N: i8[0]\n output T[]: ";
  EXPECT_EQ(answers_to(data + "f32 = sum(k<0; F[k])"), "0.0");
  EXPECT_EQ(answers_to(data + "f32 = prod(k<0; F[k])"), "1.0");
  EXPECT_EQ(answers_to(data + "f32 = maximum(k<0; F[k])"), "-inf");
  EXPECT_EQ(answers_to(data + "i8 = minimum(j<2, k<0; N[k])"), "127");
  EXPECT_EQ(answers_to(data + "i64 = argmax(k<0; F[k])"), "0");
}

TEST(Reference, TheFirstIndexWinsAndNanBeatsNumbers) {
  const std::string data =
      "input X: f32[4, 3] = [1, 3, 3,  inf, nan, nan,  -inf, -inf, -inf,  -0.0, 0.0, -1]\n";
  EXPECT_EQ(answers_to(data + "output T[i<4]: i64 = argmax(k<3; X[i, k])"), "1, 1, 0, 0");
  EXPECT_EQ(answers_to(data + "output T[i<4]: i64 = argmin(k<3; X[i, k])"), "0, 1, 0, 2");
  EXPECT_EQ(answers_to("input X: i8[4] = [-128, 5, -128, 5]\n output T[]: i64 = argmax(k<4; X[k])"),
            "1");
}

TEST(Reference, SelectGuardsTheSideThatItDoesNotPick) {
  EXPECT_EQ(answers_to("input A: i32[2] = [5, 6]\n"
                       "output T[i<4]: i32 = select(i > 0 and i < 3, A[2 // i - 1], -1)"),
            "-1, 6, 5, -1");
}

TEST(Reference, AnInvalidWorkloadIsAnInternalError) {
  EXPECT_THROW(answers_to("input A: i32[2]\n output T[i<2]: i32 = A[i + 1]"), InternalError);
  EXPECT_THROW(answers_to("output T[i<2]: i64 = i64(4 // i)"), InternalError);
}

TEST(Reference, WholeNumbersAreExactUntilAPartialSumIsNot) {
  const std::string sum = "\n output T[]: f32 = sum(k<3; X[k])";
  EXPECT_EQ(answers_to("input X: f32[3] = [8388608, 8388607, -5]" + sum), "16777210.0");
  EXPECT_TRUE(
      answers_to("input X: f32[3] = [16777216, 1, -16777216]" + sum).starts_with("between"));
  EXPECT_EQ(answers_to("input X: f16[4] = [3, -5, 0.5, 7]\n output T[]: f16 = prod(k<4; X[k])"),
            "-52.5");
}

TEST(Reference, OnlyAProductThatASumAddsMayStayUnrounded) {
  const std::string data = "input X: f32[2] = [4097, 16785408]\n output T[]: f32 = ";
  EXPECT_EQ(answers_to(data + "X[0] * X[0] - X[1]"), "0.0");
  EXPECT_EQ(answers_to(data + "fma(X[0], X[0], -X[1])"), "1.0");
  EXPECT_EQ(answers_to(data + "(X[1] + 1.0) - X[1]"), "0.0");
}

TEST(Reference, NanAndInfinitiesAreDecidedByClass) {
  const std::string rows =
      "input X: f32[4, 3] = [1, inf, 2,  -inf, 1, inf,  1, nan, 2,  3e38, 3e38, -3e38]\n"
      "output T[i<4]: f32 = sum(k<3; X[i, k])";
  EXPECT_EQ(answers_to(rows), "inf, nan, nan, between -inf and inf");
  EXPECT_EQ(tally_of(rows).undecided_floats, 1);
}

TEST(Reference, AnUnspecifiedSignOfZeroLeavesAQuotientUndecided) {
  const std::string data = "input X: f32[1] = [-0.0]\n output T[]: f32 = ";
  EXPECT_EQ(answers_to(data + "1.0 / X[0]"), "-inf");
  EXPECT_EQ(answers_to(data + "1.0 / (X[0] + 0.0)"), "inf");
  EXPECT_EQ(tally_of(data + "1.0 / max(X[0], 0.0)").undecided_floats, 1);
}

TEST(Reference, AnEdgeLeavesUndecidedWhatDependsOnIt) {
  const std::string data =
      "input X: f32[3] = [0.1, 0.7, 0.2]\n let S[]: f32 = sum(k<3; X[k])\n output T[]: ";
  EXPECT_EQ(tally_of(data + "f32 = floor(S[]) + 100.0").undecided_floats, 1);
  EXPECT_EQ(tally_of(data + "f32 = floor(S[] + 0.5)").undecided_floats, 0);
  EXPECT_EQ(answers_to(data + "i32 = i32(S[]) + 1"), "any i32");
  EXPECT_EQ(answers_to(data + "bool = S[] < 1.0 and X[0] > 1.0"), "false");
  EXPECT_EQ(answers_to(data + "bool = S[] != S[]"), "false");
  EXPECT_EQ(answers_to(data + "f32 = select(S[] < 1.0, 2.0, 3.0)"), "between 2.0 and 3.0");
  EXPECT_EQ(tally_of(data + "f32 = select(S[] < 1.0, 2.0, 2.1)").undecided_floats, 1);
  EXPECT_EQ(tally_of(data + "f32 = select(S[] < 1.0, S[] * S[], S[])").undecided_floats, 0);
  EXPECT_EQ(answers_to(data + "i64 = argmax(k<2; select(k == 0, S[], 1.0))"), "any i64");
}

TEST(Reference, SoftmaxAndNormalizationAreDecided) {
  const std::string text = R"(
    input X: f32[8, 32]
    let M[i<8]: f32 = maximum(k<32; X[i, k])
    let S[i<8]: f32 = sum(k<32; exp(X[i, k] - M[i]))
    output Soft[i<8, j<32]: f32 = exp(X[i, j] - M[i]) / S[i]
    let Mean[i<8]: f32 = sum(k<32; X[i, k] / 32.0)
    let Var[i<8]: f32 = sum(k<32; (X[i, k] - Mean[i]) * (X[i, k] - Mean[i]))
    output Norm[i<8, j<32]: f32 = (X[i, j] - Mean[i]) / sqrt(Var[i] + 1e-5))";
  for (const ValueStyle style : {ValueStyle::Whole, ValueStyle::Real}) {
    EXPECT_EQ(tally_of(text, style).floats, 512);
    EXPECT_EQ(tally_of(text, style).undecided_floats, 0);
  }
}

TEST(Samples, HoldTheCornersAndBothSidesOfTileEdges) {
  const std::vector<int64_t> offsets = sample_offsets({1000, 1001}, std::array<int64_t, 1>{48});
  EXPECT_EQ(std::set(offsets.begin(), offsets.begin() + 4),
            (std::set<int64_t>{0, 1000, 999999, 1000999}));
  std::set<int64_t> columns;
  for (size_t i = 8; i < 12; ++i) columns.insert(offsets[i] % 1001);
  EXPECT_EQ(columns, (std::set<int64_t>{47, 48, 959, 960}));
}

TEST(Samples, AnUnwrittenElementIsFoundWhereverItLies) {
  const Case tile = parse_case("output T[i<1000, j<1000]: i32 = 0");
  Answers answers(tile.workload, {}, /*iteration_limit=*/100);
  EXPECT_TRUE(answers.sampled());
  EXPECT_LT(answers.tally().integers, 200);

  const Execution execution{.outputs = {{"T", Array(Type::I32, {1000, 1000})}}};
  EXPECT_FALSE(answers.judge(execution));
  std::ranges::fill(execution.outputs.at("T").bytes().subspan(size_t{4} * 123457, 4), poison);
  EXPECT_TRUE(answers.judge(execution).value().message.starts_with("T[123, 457] is never written"));
}

}  // namespace
}  // namespace tilesmith::oracle
