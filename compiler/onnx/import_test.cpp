#include "onnx/import.h"

#include "onnx/newer_fields.h"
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
  EXPECT_TRUE(error("y = Relu(z)").ends_with("\"z\" is used, but nothing defines it"));
  EXPECT_TRUE(input_error_of([&] {
                error("y = Relu(z) z = Add(x, y)");
              }).ends_with("depends on its own result"));
  EXPECT_TRUE(error("y = Relu<alpha = 0.5>(x)").contains("\"alpha\" is not supported"));
  EXPECT_EQ(error("y = Relu<_origin = 3>(x)"), "no error");
  EXPECT_TRUE(error("y = Relu(x) y = Relu(x)").ends_with("\"y\" is defined twice"));
  EXPECT_TRUE(error("y = LeakyRelu<alpha = [1]>(x)").ends_with("`alpha` has the wrong type"));
  EXPECT_TRUE(error("y = Relu(x)", 99).contains("opset 99 is not supported"));
}

std::string result_for(const OnnxModel& onnx, const std::string& x) {
  // By way of a file, so that what is written is tested too.
  const OnnxModel reread = decode_onnx(encode_onnx(onnx), onnx.path);
  return text_of(outputs_of(reread, {{"x", array_of(x)}}).at("y"));
}

TEST(Import, InlinesTheBranchThatAShapeChooses) {
  // The branch reads `n`, which comes later in the file.
  const OnnxModel onnx = onnx_model(R"((float[N] x) => (float y) {
    one = Constant<value_int = 1>()  s = Size(x)  c = Equal(s, one)
    y = If<then_branch = t () => (float a) { a = Det(x) },
           else_branch = e () => (float b) { b = Add(n, n) }>(c)
    n = Neg(x) })");
  EXPECT_EQ(result_for(onnx, "f32[2] = [1, 2]"), text_of(array_of("f32[2] = [-2, -4]")));
  EXPECT_TRUE(import_error(onnx, {.shapes = {{"x", {1}}}}).contains("not supported:\n  Det"));
}

TEST(Import, InlinesFunctionsWithTheirAttributes) {
  const auto calling = [](const std::string& nodes, const std::string& callee = "LeakyRelu") {
    OnnxModel onnx = onnx_model("(float[2] x) => (float y) {" + nodes + "}");
    const auto forwarding = [](const std::string& op) {
      const OnnxNode node = {.op = op,
                             .inputs = {"x"},
                             .outputs = {"y"},
                             .attributes = {{"alpha", AttributeReference{"alpha"}}}};
      return OnnxGraph{.inputs = {"x"}, .nodes = {node}, .outputs = {"y"}};
    };
    onnx.functions = {{"my.Inner", {forwarding(callee)}},
                      {"my.Outer", {forwarding("my.Inner"), {{"alpha", 0.5}}}}};
    return onnx;
  };
  const auto expect_leak = [&](const std::string& nodes, const std::string& leaked) {
    EXPECT_EQ(result_for(calling(nodes), "f32[2] = [-100, 3]"),
              text_of(array_of("f32[2] = [" + leaked + ", 3]")));
  };
  expect_leak("y = my.Outer<alpha = 2.0>(x)", "-200");
  expect_leak("t = my.Outer(x) y = my.Outer(t)", "-25");
  expect_leak("y = my.Inner(x)", "-1");
  EXPECT_TRUE(
      import_error(calling("y = my.Outer(x)", "my.Outer")).ends_with("nest more than 64 deep"));
  EXPECT_TRUE(import_error(calling("y = my.Outer(x)", "Det")).contains("not supported:\n  Det"));
}

TEST(Import, TellsOverloadsOfAFunctionApart) {
  onnx::ModelProto file = onnx_proto("(float[1] x) => (float y) { y = my.F(x) }");
  file.mutable_graph()->mutable_node(0)->mutable_unknown_fields()->AddLengthDelimited(
      node_overload_field, "Neg");
  for (const std::string op : {"Abs", "Neg", "Relu"}) {
    onnx::FunctionProto& function = *file.add_functions();
    function.set_domain("my");
    function.set_name("F");
    function.mutable_unknown_fields()->AddLengthDelimited(function_overload_field, op);
    function.add_input("x");
    function.add_output("y");
    *function.add_node() = onnx_proto("() => (float y) { y = " + op + "(x) }").graph().node(0);
  }
  EXPECT_EQ(result_for(decode_onnx(file.SerializeAsString(), "test.onnx"), "f32[1] = [2]"),
            text_of(array_of("f32[1] = [-2]")));
}

TEST(Import, OneInputFixesASymbolForAll) {
  const OnnxModel onnx =
      onnx_model("(float[N, 2] x, float[N, 1] z) => (float y) { y = Add(x, z) }");
  const Model model = import_model(onnx, {.shapes = {{"z", {3, 1}}}});
  EXPECT_EQ(model.workload[model.inputs[0].tensor].shape, (Shape{3, 2}));

  const Model open = import_model(onnx);
  EXPECT_EQ(declaration_of(open, open.workload[open.outputs[0].tensor]), "f32[N, 2]");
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
  EXPECT_EQ(import_model(onnx).inputs.size(), 2);
  EXPECT_TRUE(
      import_error(onnx_model("(float[1] x, int64[1] a) => (float y) { y = Squeeze(x, a) }"))
          .contains("depends on the values of the input \"a\""));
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
