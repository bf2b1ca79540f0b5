// What ONNX's node tests leave out: older opsets, groups, odd attributes and bad nodes.

#include <fmt/format.h>

#include <cmath>

#include "onnx/testing.h"

namespace tilesmith {
namespace {

using Texts = std::vector<std::string>;

/// `nodes` read the inputs `a`, `b`, ... and define `y`.
Array result_of(const std::string& nodes, const Texts& inputs, int opset) {
  OnnxModel onnx = onnx_model("() => (float y) {" + nodes + "}", opset);
  Arrays given;
  for (const std::string& input : inputs) {
    const std::string name(1, static_cast<char>('a' + given.size()));
    onnx.inputs.push_back({name, given.emplace(name, array_of(input)).first->second.type(), {}});
  }
  return outputs_of(onnx, given).at("y");
}

void expect_result(const std::string& nodes, const Texts& inputs, const std::string& expected,
                   int opset = 21) {
  EXPECT_EQ(text_of(result_of(nodes, inputs, opset)), text_of(array_of(expected))) << nodes;
}

void expect_bad_node(const std::string& nodes, const Texts& inputs, const std::string& cause,
                     int opset = 21) {
  const std::string message = input_error_of([&] { result_of(nodes, inputs, opset); });
  EXPECT_TRUE(message.contains(cause)) << nodes << "\n" << message;
}

const std::string row = "f32[1, 1, 5] = [1, 2, 3, 4, 5]";

TEST(Conv, PadsStridesAndDilates) {
  const std::string taps = "f32[1, 1, 2] = [1, 10]";
  expect_result("y = Conv<pads = [1, 0], strides = [2]>(a, b)", {row, taps},
                "f32[1, 1, 3] = [10, 32, 54]");
  expect_result("y = Conv<dilations = [3]>(a, b, c)", {row, taps, "f32[1] = [0.5]"},
                "f32[1, 1, 2] = [41.5, 52.5]");
  expect_result("y = Conv<auto_pad = \"SAME_UPPER\">(a, b)", {row, taps},
                "f32[1, 1, 5] = [21, 32, 43, 54, 5]");
  expect_result("y = Conv<auto_pad = \"SAME_LOWER\">(a, b)", {row, taps},
                "f32[1, 1, 5] = [10, 21, 32, 43, 54]");
}

TEST(Conv, AFilterSeesOnlyItsGroup) {
  const std::string x = "f32[1, 4, 1, 1, 1] = [1, 10, 100, 1000]";
  expect_result("y = Conv<group = 2>(a, b)", {x, "f32[4, 2, 1, 1, 1] = [1, 2, 3, 4, 5, 6, 7, 8]"},
                "f32[1, 4, 1, 1, 1] = [21, 43, 6500, 8700]");
  expect_result("y = Conv<group = 4>(a, b)", {x, "f32[4, 1, 1, 1, 1] = [1, 2, 3, 4]"},
                "f32[1, 4, 1, 1, 1] = [1, 20, 300, 4000]");
}

TEST(Conv, RefusesWhatDoesNotFit) {
  const std::string taps = "f32[1, 1, 1] = [1]";
  expect_bad_node("y = Conv(a, b)", {row, "f32[1, 2, 1] = [1, 2]"},
                  "the weights f32[1, 2, 1] do not fit the input f32[1, 1, 5]");
  expect_bad_node("y = Conv<group = 0>(a, b)", {row, taps}, "`group` 0");
  expect_bad_node("y = Conv<strides = [0]>(a, b)", {row, taps}, "`strides` has 0");
  expect_bad_node("y = Conv<pads = [1]>(a, b)", {row, taps}, "`pads` needs 2 values, but has 1");
  expect_bad_node("y = Conv<kernel_shape = [2]>(a, b)", {row, taps}, "`kernel_shape` [2]");
  expect_bad_node("y = Conv(a, b, a)", {row, taps}, "the bias f32[1, 1, 5]");
  expect_bad_node("y = Conv(a)", {row}, "input 1 is missing");
}

TEST(Pooling, PaddingNeverWinsAMaximum) {
  expect_result("y = MaxPool<kernel_shape = [2], pads = [1, 1]>(a)", {"i8[1, 1, 2] = [-5, -7]"},
                "i8[1, 1, 3] = [-5, -5, -7]");
}

TEST(Pooling, AnAverageNeverCountsCellsBeyondThePadding) {
  const std::string pool = "y = AveragePool<kernel_shape = [4], strides = [4], ceil_mode = 1, ";
  const std::string x = "f32[1, 1, 5] = [1, 2, 3, 4, 8]";
  expect_result(pool + "pads = [1, 1], count_include_pad = 1>(a)", {x}, "f32[1, 1, 2] = [1.5, 4]");
  expect_result(pool + "pads = [1, 1]>(a)", {x}, "f32[1, 1, 2] = [2, 6]");
}

TEST(Pooling, IndicesCountChannelsAndNeverPointIntoThePadding) {
  expect_result("z, y = MaxPool<kernel_shape = [2], pads = [1, 0]>(a)",
                {"i8[1, 2, 2] = [-128, -128, 1, 2]"}, "i64[1, 2, 2] = [0, 0, 2, 3]");
  expect_result("z, y = MaxPool<kernel_shape = [2, 3], storage_order = 1>(a)",
                {"f32[1, 1, 2, 3] = [0, 0, 7, 7, 0, 0]"}, "i64[1, 1, 1, 1] = [4]");
}

TEST(ConvTranspose, StridesDilatesAndCuts) {
  const Texts inputs = {"f32[1, 1, 2] = [1, 2]", "f32[1, 1, 3] = [1, 10, 100]"};
  expect_result("y = ConvTranspose<strides = [2]>(a, b)", inputs,
                "f32[1, 1, 5] = [1, 10, 102, 20, 200]");
  expect_result(
      "y = ConvTranspose<strides = [3], dilations = [2], pads = [1, 0], output_padding = [1]>(a, "
      "b)",
      inputs, "f32[1, 1, 8] = [0, 10, 2, 100, 20, 0, 200, 0]");
  expect_bad_node("y = ConvTranspose<pads = [3, 3]>(a, b)", inputs,
                  "the padding 6 is larger than the output 4");
}

TEST(ConvTranspose, AddsEachProductWhereItsStrideAndDilationPutIt) {
  const Texts inputs = {"f32[1, 1, 3] = [1, 32, 1024]", "f32[1, 1, 5] = [1, 2, 4, 8, 16]"};
  for (const auto& [stride, dilation, cut] :
       {std::tuple{1, 2, 3}, {2, 1, 3}, {2, 2, 0}, {3, 2, 8}, {4, 6, 1}, {5, 3, 2}, {7, 4, 0}}) {
    Array expected(Type::F32, {1, 1, (2 * stride) + (4 * dilation) + 1 - cut});
    for (int64_t i = 0; i < 3; ++i) {
      for (int64_t w = 0; w < 5; ++w) {
        const int64_t at = (i * stride) + (w * dilation) - cut;
        if (at >= 0) expected.set_float(at, expected.float_at(at) + std::exp2((5 * i) + w));
      }
    }
    const std::string node =
        fmt::format("y = ConvTranspose<strides = [{}], dilations = [{}], pads = [{}, 0]>(a, b)",
                    stride, dilation, cut);
    EXPECT_EQ(text_of(result_of(node, inputs, 21)), text_of(expected)) << node;
  }
}

TEST(ConvTranspose, ANaNReachesOnlyItsOwnWindow) {
  expect_result("y = ConvTranspose<strides = [2]>(a, b)",
                {"f32[1, 1, 2] = [nan, 2]", "f32[1, 1, 3] = [1, 10, 100]"},
                "f32[1, 1, 5] = [nan, nan, nan, 20, 200]");
}

TEST(BatchNormalization, NormalizesEachChannel) {
  const Texts inputs = {"f32[1, 2, 2] = [1, 3, 5, 9]", "f32[2] = [4, 2]", "f32[2] = [0, 10]",
                        "f32[2] = [1, 5]", "f32[2] = [3, 15]"};
  expect_result("y = BatchNormalization<epsilon = 1.0>(a, b, c, d, e)", inputs,
                "f32[1, 2, 2] = [0, 4, 10, 12]");
  expect_result("z, y, v = BatchNormalization<momentum = 0.5>(a, b, c, d, e)", inputs,
                "f32[2] = [1.5, 6]", 9);
}

TEST(GroupNormalization, ScalesWholeGroupsBeforeOpset21) {
  const Texts inputs = {"f32[1, 4, 1] = [1, 3, 10, 20]", "f32[2] = [2, 3]", "f32[2] = [0, 10]"};
  const std::string node = "y = GroupNormalization<num_groups = 2, epsilon = 0.0>(a, b, c)";
  expect_result(node, inputs, "f32[1, 4, 1] = [-2, 2, 7, 13]", 18);
  expect_bad_node(node, inputs, "f32[2], which does not fit the channels of f32[1, 4, 1]", 21);
}

TEST(Softmax, FlattensBeforeOpset13) {
  const std::string x = "f32[1, 2, 2] = [7, 7, 7, 7]";
  expect_result("y = Softmax<axis = 1>(a)", {x}, "f32[1, 2, 2] = [0.25, 0.25, 0.25, 0.25]", 12);
  expect_result("y = Softmax<axis = 1>(a)", {x}, "f32[1, 2, 2] = [0.5, 0.5, 0.5, 0.5]", 13);
}

TEST(LogSoftmax, KeepsALogarithmThatIsCloseToZero) {
  for (const auto& [row_of, margin] : {std::pair{"f32[3] = [-20, 0, -20]", 20.0},
                                       {"f64[3] = [-50, 0, -50]", 50.0},
                                       {"f32[3] = [-0.5, 0, -0.5]", 0.5},
                                       {"f32[3] = [0, 0, 0]", 0.0}}) {
    const double actual = result_of("y = LogSoftmax(a)", {row_of}, 13).float_at(1);
    EXPECT_NEAR(actual / -std::log1p(2 * std::exp(-margin)), 1, 1e-6) << row_of;
  }
}

TEST(Clip, ALimitThatIsLeftOutIsTheEndOfTheType) {
  expect_result("y = Clip(a, b)", {"f16[3] = [inf, -inf, nan]", "f16[] = [0]"},
                "f16[3] = [65504, 0, nan]");
  expect_result("y = Clip(a)", {"f64[1] = [-inf]"}, "f64[1] = [-1.7976931348623157e308]");
  expect_result("y = Clip<max = 1.0>(a)", {"f32[2] = [inf, -inf]"}, "f32[2] = [1, -3.4028235e38]",
                10);
}

TEST(PRelu, AListRunsAlongTheChannelsBeforeOpset7) {
  const Texts inputs = {"f32[1, 2, 2] = [-1, -1, -1, -1]", "f32[2] = [2, 3]"};
  expect_result("y = PRelu(a, b)", inputs, "f32[1, 2, 2] = [-2, -2, -3, -3]", 6);
  expect_result("y = PRelu(a, b)", inputs, "f32[1, 2, 2] = [-2, -3, -2, -3]", 7);
}

TEST(Reduction, AxesMoveFromAnAttributeToAnInput) {
  const std::string x = "i32[2, 2] = [1, 2, -3, -8]";
  expect_result("y = ReduceMean<axes = [-1], keepdims = 0>(a)", {x}, "i32[2] = [1, -5]", 17);
  expect_result("y = ReduceMean(a, b)", {x, "i64[1] = [0]"}, "i32[1, 2] = [-1, -3]", 18);
  expect_bad_node("y = ReduceMean<axes = [0]>(a)", {x}, "\"axes\" is not supported in opset 18",
                  18);
  expect_bad_node("y = ReduceMean(a, b)", {x, "i64[1] = [0]"}, "input 1 is not supported", 17);
  expect_bad_node("y = ReduceSum(a, b)", {x, "i64[2] = [1, -1]"}, "axis 1 is named twice");
}

TEST(Reduction, HalvesAccumulateInF32) {
  expect_result("y = ReduceSum(a)", {"bf16[5] = [256, 1, 1, 1, 1]"}, "bf16[1] = [260]");
}

TEST(Gemm, ScalesTransposesAndBroadcasts) {
  const Texts inputs = {"f32[2, 1] = [1, 2]", "f32[2, 2] = [1, 10, 100, 1000]", "f32[1] = [4]"};
  expect_result("y = Gemm<transA = 1, transB = 1, alpha = 2.0, beta = 0.5>(a, b, c)", inputs,
                "f32[1, 2] = [44, 4202]");
  expect_bad_node("y = Gemm(a, b)", inputs, "f32[2, 1] cannot be multiplied by f32[2, 2]");
  expect_result("y = Gemm(a, b)", {"f32[2] = [1, 2]", inputs[1]}, "f32[2] = [201, 2010]", 29);
}

TEST(MatMul, BroadcastsBatchesAndDropsAVectorsAxis) {
  expect_result("y = MatMul(a, b)", {"i32[2, 1, 2] = [1, 2, 3, 4]", "i32[2] = [1, 10]"},
                "i32[2, 1] = [21, 43]");
  expect_result("y = MatMul(a, b)", {"i32[2, 1, 1, 1] = [1, 2]", "i32[2, 1, 1] = [10, 100]"},
                "i32[2, 2, 1, 1] = [10, 100, 20, 200]");
}

TEST(Elementwise, NamesBothSidesOfAMismatch) {
  expect_bad_node("y = Add(a, b)", {row, "f32[2] = [1, 2]"},
                  "the Add node that makes \"y\": the shapes [1, 1, 5] and [2] do not broadcast");
  expect_bad_node("y = Add(a, b)", {row, "f64[] = [1]"},
                  "the types of f32[1, 1, 5] and f64[] differ");
  expect_bad_node("y = Exp(a)", {"i32[] = [1]"}, "input 0 is i32[], but only floats are supported");
}

TEST(Reshape, KeepsTheOrderOfElements) {
  const std::string values = " = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]";
  for (const auto& [asked, shape] : {std::pair{"i64[2] = [-1, 4]", "i8[3, 4]"},
                                     {"i64[4] = [0, 2, 1, 3]", "i8[2, 2, 1, 3]"},
                                     {"i64[3] = [6, 0, -1]", "i8[6, 1, 2]"}}) {
    expect_result("y = Reshape(a, b)", {"i8[2, 1, 3, 2]" + values, asked}, shape + values);
  }
  for (const char* asked :
       {"i64[1] = [4]", "i64[2] = [-1, -1]", "i64[2] = [-1, 2]", "i64[1] = [-5]"}) {
    expect_bad_node("y = Reshape(a, b)", {row, asked}, "f32[1, 1, 5] cannot take the shape");
  }
}

TEST(Gather, WrapsANegativeIndexOnce) {
  expect_result("y = Gather<axis = -1>(a, b)", {row, "i64[3] = [-1, -5, 4]"},
                "f32[1, 1, 3] = [5, 1, 5]");
  for (const std::string index : {"-6", "5", "-9223372036854775808", "9223372036854775807"})
    expect_bad_node("y = Gather<axis = -1>(a, b)", {row, "i64[2] = [0, " + index + "]"},
                    "index " + index);
}

TEST(Slice, ClampsItsLimits) {
  expect_result("y = Slice(a, b, c, d, e)",
                {row, "i64[1] = [9223372036854775807]", "i64[1] = [-9223372036854775808]",
                 "i64[1] = [2]", "i64[1] = [-2]"},
                "f32[1, 1, 3] = [5, 3, 1]");
  expect_result("y = Slice<starts = [3], ends = [1], axes = [2]>(a)", {row}, "f32[1, 1, 0] = []",
                9);
}

TEST(Concat, PassesOverEmptyInputs) {
  expect_result("y = Concat<axis = 0>(a, b, c, a)", {"u8[1] = [1]", "u8[0] = []", "u8[2] = [2, 3]"},
                "u8[4] = [1, 2, 3, 1]");
}

TEST(Gather, EveryKindChecksItsIndices) {
  const std::string x = "i8[2, 2] = [1, 2, 3, 4]";
  expect_result("y = GatherND(a, b)", {x, "i64[2, 2] = [-1, 1, -2, 0]"}, "i8[2] = [4, 1]");
  expect_bad_node("y = GatherElements<axis = 1>(a, b)", {x, "i32[2, 1] = [-9, 1]"}, "index -9");
  expect_bad_node("y = GatherND(a, b)", {x, "i64[2, 2] = [-1, 2, 0, 0]"}, "index 2");
  expect_bad_node("y = GatherElements(a, b)", {x, "i32[1, 3] = [0, 0, 0]"},
                  "the indices i32[1, 3] do not fit i8[2, 2]");
}

TEST(ReduceMean, AConstantRowCentersToZeroInANormThatIsSpeltOut) {
  const Array y = result_of(
      "n = Constant<value_ints = [1, 768]>() x = Expand(a, n) m = ReduceMean<axes = [-1]>(x) "
      "d = Sub(x, m) e = Abs(d) y = ReduceMax(e)",
      {"f32[] = [1234.567]"}, 13);
  EXPECT_EQ(y.float_at(0), 0);
}

TEST(ReduceL2, DoesNotOverflowOnTheWay) {
  EXPECT_FLOAT_EQ(
      result_of("y = ReduceL2(a)", {"f32[4] = [1e20, 1e20, 1e20, 1e20]"}, 21).float_at(0), 2e20);
  EXPECT_FLOAT_EQ(result_of("y = ReduceL2(a)", {"f32[2] = [3e-30, 4e-30]"}, 21).float_at(0), 5e-30);
}

TEST(Resize, AWeightOfZeroLeavesAnInfinityOut) {
  expect_result(
      R"(y = Resize<mode = "linear", coordinate_transformation_mode = "asymmetric">(a, , b))",
      {"f32[2] = [1, inf]", "f32[1] = [2]"}, "f32[4] = [1, inf, inf, inf]");
}

TEST(BatchNormalization, AnInfiniteMeanOfABatchStaysInfinite) {
  const std::string one = "f32[1] = [1]";
  expect_result("n, y, v = BatchNormalization<training_mode = 1>(a, b, c, d, e)",
                {"f32[2, 1] = [inf, 1]", one, one, one, one}, "f32[1] = [inf]");
}

TEST(Pad, CutsFirstAndThenRepeatsAsOftenAsNeeded) {
  const Texts inputs = {"i8[4] = [1, 2, 3, 4]", "i64[2] = [-1, 5]"};
  expect_result("y = Pad<mode = \"reflect\">(a, b)", inputs, "i8[8] = [2, 3, 4, 3, 2, 3, 4, 3]");
  expect_result("y = Pad<mode = \"wrap\">(a, b)", inputs, "i8[8] = [2, 3, 4, 2, 3, 4, 2, 3]");
  expect_bad_node("y = Pad<mode = \"mirror\">(a, b)", inputs, "not one of constant, reflect");
}

TEST(Sequences, AChunkFoldsAway) {
  const std::string chunk = "s = SplitToSequence<axis = -1>(a, b) ";
  expect_result(chunk + "y = SequenceAt(s, c)", {row, "i64[] = [2]", "i64[] = [-1]"},
                "f32[1, 1, 1] = [5]");
  expect_bad_node(chunk + "y = SequenceAt(s, c)", {row, "i64[] = [2]", "i64[] = [3]"},
                  "a sequence of 3 tensors has no position 3");
  expect_bad_node(chunk + "y = Identity(s)", {row, "i64[] = [2]"}, "\"s\" is a sequence");
}

TEST(Pow, IntegersAreExact) {
  expect_result("y = Pow(a, b)",
                {"i64[5] = [3, -1, -1, 2, 0]", "i32[5] = [39, 1000001, -2, -1, 0]"},
                "i64[5] = [4052555153018976267, -1, 1, 0, 1]");
}

TEST(Pow, ARootIsPositiveWhereThePowerIs) {
  const Texts inputs = {"f32[5] = [4, -0.0, -inf, inf, -1]"};
  expect_result("e = Constant<value_float = 0.5>() y = Pow(a, e)", inputs,
                "f32[5] = [2, 0, inf, inf, nan]");
  expect_result("e = Constant<value_float = -0.5>() y = Pow(a, e)", inputs,
                "f32[5] = [0.5, inf, 0, 0, nan]");
}

TEST(Mish, NeitherOverflowsNorCancels) {
  const Array y = result_of("y = Mish(a)", {"f32[3] = [1e30, 100, -50]"}, 21);
  EXPECT_EQ(y.float_at(0), 1e30F);
  EXPECT_EQ(y.float_at(1), 100);
  EXPECT_NEAR(y.float_at(2) / (-50 * std::exp(-50.0)), 1, 1e-6);
}

TEST(Compress, AnEmptyAxisTakesAConditionThatPicksNothing) {
  expect_result("y = Compress(a, b)", {"f32[0] = []", "bool[2] = [false, false]"}, "f32[0] = []");
  EXPECT_THROW(result_of("y = Compress(a, b)", {"f32[0] = []", "bool[2] = [false, true]"}, 21),
               InputError);
}

TEST(Bitwise, SignedValuesKeepTheirBits) {
  const Texts inputs = {"i32[4] = [-8, -8, 1, -2147483648]", "i32[4] = [1, 32, 31, -1]"};
  expect_result("y = BitShift<direction = \"RIGHT\">(a, b)", inputs, "i32[4] = [-4, -1, 0, -1]",
                28);
  expect_result("y = BitShift<direction = \"LEFT\">(a, b)", inputs,
                "i32[4] = [-16, 0, -2147483648, 0]", 28);
  expect_result("y = BitwiseXor(a, b)", inputs, "i32[4] = [-7, -40, 30, 2147483647]");
}

TEST(Trigonometry, StaysAccurateAtTheEndsOfEachDomain) {
  for (const auto& [op, exact, x] : {std::tuple{"Sinh", &sinhl, "1e-20"},
                                     {"Sinh", &sinhl, "-89.2"},
                                     {"Cosh", &coshl, "89.2"},
                                     {"Asinh", &asinhl, "-1e-20"},
                                     {"Asinh", &asinhl, "1e30"},
                                     {"Acosh", &acoshl, "1.0000001"},
                                     {"Acosh", &acoshl, "1e30"},
                                     {"Atanh", &atanhl, "1e-20"},
                                     {"Asin", &asinl, "-1"},
                                     {"Acos", &acosl, "0.9999999"},
                                     {"Acos", &acosl, "-1"}}) {
    const std::string input = std::string("f32[] = [") + x + "]";
    const double actual = result_of(std::string("y = ") + op + "(a)", {input}, 21).float_at(0);
    EXPECT_NEAR(actual / static_cast<double>(exact(array_of(input).float_at(0))), 1, 1e-6)
        << op << " " << x;
  }
}

TEST(CumSum, CarriesAcrossBlocks) {
  const Array sums = result_of("r = Range(a, b, c) y = CumSum<exclusive = 1, reverse = 1>(r, a)",
                               {"i64[] = [0]", "i64[] = [1100]", "i64[] = [1]"}, 21);
  ASSERT_EQ(sums.shape(), Shape{1100});
  for (int64_t k = 0; k < 1100; ++k)
    ASSERT_EQ(sums.int_at(k), (int64_t{1099} * 550) - (k * (k + 1) / 2)) << k;
}

TEST(Einsum, ContractsSeveralOperandsAndOrdersAnImplicitResult) {
  const std::string matrix = "i32[2, 2] = [1, 2, 3, 4]";
  expect_result("y = Einsum<equation = \"ai,ij,jB\">(a, a, a)", {matrix},
                "i32[2, 2] = [37, 81, 54, 118]");
  expect_bad_node("y = Einsum<equation = \"ij,j\">(a, b)", {matrix, "i32[3] = [1, 2, 3]"},
                  "i32[2, 2] and i32[3] do not fit");
}

TEST(Resize, AnOutputOnTheEdgeOfACellPicksThatCell) {
  const std::string nodes =
      "x = Range(a, b, c) y = Resize<coordinate_transformation_mode = \"asymmetric\", "
      "nearest_mode = \"floor\">(x, d, d, e)";
  const Array cells = result_of(
      nodes, {"i32[] = [0]", "i32[] = [21]", "i32[] = [1]", "f32[0] = []", "i64[1] = [27]"}, 21);
  ASSERT_EQ(cells.shape(), Shape{27});
  for (int64_t k = 0; k < 27; ++k) EXPECT_EQ(cells.int_at(k), k * 21 / 27) << k;
}

TEST(Resize, RefusesTheCaseOnWhichReleasesDiffer) {
  const std::string node =
      "y = Resize<mode = \"linear\", coordinate_transformation_mode = \"align_corners\">(a, b, c)";
  const Texts start = {"f32[4] = [1, 2, 3, 4]", "f32[0] = []"};
  expect_result(node, {start[0], start[1], "f32[1] = [0.5]"}, "f32[2] = [1, 4]");
  expect_result(node, {start[0], start[1], "f32[1] = [0.6]"}, "f32[2] = [1, 4]");
}

TEST(Random, HasItsDistributionAndFollowsItsSeed) {
  const auto moments = [](const std::string& node) {
    const Array drawn = result_of(node, {}, 21);
    std::array<double, 3> sums = {};
    for (int64_t k = 1; k < drawn.size(); ++k) {
      const double x = drawn.float_at(k) / static_cast<double>(drawn.size() - 1);
      sums = {sums[0] + x, sums[1] + (x * drawn.float_at(k)),
              sums[2] + (x * drawn.float_at(k - 1))};
    }
    return sums;
  };
  const std::string normal = "y = RandomNormal<shape = [100, 1000], scale = 2.0, seed = 1.0>()";
  const auto [mean, square, neighbours] = moments(normal);
  EXPECT_NEAR(mean, 0, 0.03);
  EXPECT_NEAR(square, 4, 0.1);
  EXPECT_NEAR(neighbours, 0, 0.06);
  EXPECT_EQ(moments(normal)[0], mean);
  const auto uniform = moments("y = RandomUniform<shape = [100000], low = -1.0>()");
  EXPECT_NEAR(uniform[0], 0, 0.01);
  EXPECT_NEAR(uniform[1], 1.0 / 3, 0.01);
  EXPECT_NEAR(uniform[2], 0, 0.01);
  // Two nodes with no seed draw different numbers.
  EXPECT_NEAR(
      moments("p = RandomNormal<shape = [100000]>() q = RandomNormalLike(p) y = Sub(p, q)")[1], 2,
      0.05);
}

TEST(Attention, AQueryThatSeesNoKeyGivesZeros) {
  const std::string heads = "f32[1, 1, 2, 1] = [3, 5]";
  expect_result("y = Attention(a, b, c, d)",
                {heads, heads, heads, "bool[2, 2] = [false, false, false, true]"},
                "f32[1, 1, 2, 1] = [0, 5]", 23);
}

TEST(TensorScatter, RefusesToWriteBeyondALinearCache) {
  const Texts inputs = {"i8[1, 3, 1] = [1, 2, 3]", "i8[1, 2, 1] = [8, 9]", "i64[1] = [2]"};
  expect_result("y = TensorScatter<mode = \"circular\">(a, b, c)", inputs,
                "i8[1, 3, 1] = [9, 2, 8]", 24);
  expect_bad_node("y = TensorScatter(a, b, c)", inputs, "index 3", 24);
}

}  // namespace
}  // namespace tilesmith
