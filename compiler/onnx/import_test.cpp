#include "onnx/import.h"

#include "onnx/testing.h"

namespace tilesmith {
namespace {

std::string import_error(const OnnxModel& onnx, const ImportOptions& options = {}) {
  return input_error_of([&] { import_model(onnx, options); });
}

TEST(Import, ListsEveryUnsupportedOperatorAtOnce) {
  EXPECT_EQ(import_error(onnx_model(
                "(float[2] x) => (float y) { a = Det(x) b = Relu(a) c = my.Relu(b) y = Det(c) }")),
            "test.onnx: error: these operators are not supported:\n"
            "  Det: the Det node that makes \"a\", the Det node that makes \"y\"\n"
            "  my.Relu: the my.Relu node that makes \"c\"");
}

TEST(Import, RefusesAMalformedGraph) {
  const auto error = [](const std::string& nodes, int opset = 21) {
    return import_error(onnx_model("(float[2] x) => (float y) {" + nodes + "}", opset));
  };
  EXPECT_TRUE(
      error("y = Relu(z) z = Relu(x)").ends_with("\"z\" is used, but nothing before defines it"));
  EXPECT_TRUE(error("y = Relu(x) y = Relu(x)").ends_with("\"y\" is defined twice"));
  EXPECT_TRUE(error("y = LeakyRelu<alpha = [1]>(x)").ends_with("`alpha` has the wrong type"));
  EXPECT_TRUE(error("y = Relu(x)", 99).contains("opset 99 is not supported"));
}

TEST(Import, OneInputFixesASymbolForAll) {
  const OnnxModel onnx =
      onnx_model("(float[N, 2] x, float[N, 1] z) => (float y) { y = Add(x, z) }");
  const Model model = import_model(onnx, {.shapes = {{"z", {3, 1}}}});
  EXPECT_EQ(model.workload[model.inputs[0].tensor].shape, (Shape{3, 2}));

  EXPECT_TRUE(
      import_error(onnx).contains("f32[N, 2] has open dimensions: fix them with --shape x="));
  EXPECT_TRUE(import_error(onnx, {.shapes = {{"x", {3, 2}}, {"z", {4, 1}}}})
                  .ends_with("the dimension \"N\" is given as 3 and as 4"));
  EXPECT_TRUE(import_error(onnx, {.inputs = {{"x", Array(Type::F64, {3, 2})}}})
                  .ends_with("input \"x\": the model takes f32[N, 2], but f64[3, 2] was given"));
}

TEST(Import, OnlyAnInputThatDecidesAShapeBecomesAConst) {
  const OnnxModel onnx =
      onnx_model("(float[4] x, int64[2] s) => (float y) { t = Add(s, s) y = Reshape(x, t) }");
  const Model model = import_model(
      onnx, {.inputs = {{"x", Array(Type::F32, {4})}, {"s", array_of("i64[2] = [1, 1]")}}});
  ASSERT_EQ(model.inputs.size(), 1);
  EXPECT_EQ(model.inputs[0].name, "x");
  EXPECT_EQ(model.workload[model.outputs[0].tensor].shape, (Shape{2, 2}));
  EXPECT_TRUE(import_error(onnx).contains("depends on the values of the input \"s\""));
}

TEST(Import, AGivenInputOverridesItsInitializer) {
  const OnnxModel onnx = onnx_model("(int32[1] x = {5}) => (int32 y) { y = Neg(x) }");
  EXPECT_EQ(text_of(outputs_of(onnx, {}).at("y")), "i32[1] = [-5]");
  EXPECT_EQ(text_of(outputs_of(onnx, {{"x", array_of("i32[1] = [7]")}}).at("y")), "i32[1] = [-7]");
}

TEST(Import, AnOutputMayBeAnInputAConstOrAnotherOutput) {
  const Arrays outputs = outputs_of(
      onnx_model("(int32[1] x) => (int32 x, int32 a, int32 b, int32 c, int64 s, int32 a) "
                 "{ a = Neg(x) b = Identity(a) c = Add(a, b) s = Shape(c) }"),
      {{"x", array_of("i32[1] = [7]")}});
  EXPECT_EQ(text_of(outputs.at("x")), "i32[1] = [7]");
  EXPECT_EQ(text_of(outputs.at("a")), "i32[1] = [-7]");
  EXPECT_EQ(text_of(outputs.at("b")), "i32[1] = [-7]");
  EXPECT_EQ(text_of(outputs.at("c")), "i32[1] = [-14]");
  EXPECT_EQ(text_of(outputs.at("s")), "i64[1] = [1]");
}

}  // namespace
}  // namespace tilesmith
