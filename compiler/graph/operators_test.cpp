// What ONNX's node tests leave out: older opsets, groups, odd attributes and bad nodes.

#include "graph/testing.h"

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

TEST(Pooling, OnlyAUseOfTheIndicesIsRefused) {
  expect_result("y, i = MaxPool<kernel_shape = [5]>(a)", {row}, "f32[1, 1, 1] = [5]");
  expect_bad_node("z, y = MaxPool<kernel_shape = [5]>(a)", {row}, "output 1 of the MaxPool node");
}

TEST(BatchNormalization, NormalizesEachChannel) {
  const Texts inputs = {"f32[1, 2, 2] = [1, 3, 5, 9]", "f32[2] = [4, 2]", "f32[2] = [0, 10]",
                        "f32[2] = [1, 5]", "f32[2] = [3, 15]"};
  expect_result("y = BatchNormalization<epsilon = 1.0>(a, b, c, d, e)", inputs,
                "f32[1, 2, 2] = [0, 4, 10, 12]");
  expect_bad_node("y, m, v = BatchNormalization(a, b, c, d, e)", inputs, "training mode", 9);
}

TEST(Softmax, FlattensBeforeOpset13) {
  const std::string x = "f32[1, 2, 2] = [7, 7, 7, 7]";
  expect_result("y = Softmax<axis = 1>(a)", {x}, "f32[1, 2, 2] = [0.25, 0.25, 0.25, 0.25]", 12);
  expect_result("y = Softmax<axis = 1>(a)", {x}, "f32[1, 2, 2] = [0.5, 0.5, 0.5, 0.5]", 13);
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

TEST(Gather, WrapsOnceAndThenClamps) {
  expect_result("y = Gather<axis = -1>(a, b)",
                {row, "i64[5] = [-1, -6, 5, -9223372036854775808, 9223372036854775807]"},
                "f32[1, 1, 5] = [5, 1, 5, 1, 5]");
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

}  // namespace
}  // namespace tilesmith
