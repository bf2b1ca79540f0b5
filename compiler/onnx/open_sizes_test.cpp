// Models with open dimensions are compiled once, and must agree with those compiled for each shape.

#include "onnx/input_shapes.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

using Dimensions = std::map<std::string, Interval, std::less<>>;

Arrays inputs_at(const OnnxModel& onnx, const std::map<std::string, int64_t>& extents) {
  ImportOptions options;
  for (const auto& [name, extent] : extents) options.dimensions[name] = {extent, extent};
  Arrays inputs;
  for (const auto& [name, type, shape] : fix_inputs(onnx, options))
    inputs.emplace(name, whole_numbers(type, shape, inputs.size() + 1));
  return inputs;
}

class CompiledOnce {
 public:
  explicit CompiledOnce(const std::string& graph, const Dimensions& dimensions = {})
      : onnx(onnx_model(graph)), model(import_model(onnx, {.dimensions = dimensions})) {
    const Partition parts = optimize(model);
    executable_.emplace(model, parts.calls, compile_tasks(parts.tasks), pool_);
  }

  Interval range(size_t size) const { return range_of(model, sizes_of(model).at(size)); }
  std::string result(const Arrays& inputs) { return text_of(executable_->run(inputs).at("y")); }
  std::string error_at(const std::map<std::string, int64_t>& extents) {
    return input_error_of([&] { result(inputs_at(onnx, extents)); });
  }

  /// Each dimension takes each of `extents`, and the others move on with it.
  void expect_as_when_fixed(const std::vector<int64_t>& extents) {
    for (size_t first = 0; first < extents.size(); ++first) {
      std::map<std::string, int64_t> chosen;
      for (const std::string& name : open_dimensions(onnx))
        chosen[name] = extents[(first + chosen.size()) % extents.size()];
      const Arrays inputs = inputs_at(onnx, chosen);
      EXPECT_EQ(result(inputs), text_of(outputs_of(onnx, inputs).at("y"))) << first;
    }
  }

  OnnxModel onnx;
  Model model;

 private:
  ThreadPool pool_{2};
  std::optional<Executable> executable_;
};

TEST(OpenModels, AgreeWithFixedOnes) {
  for (const std::string body : {
           "s = Constant<value_ints = [-1, 2]>() y = Reshape(x, s)",
           "s = Shape(x) y = ConstantOfShape(s)",
           "n = Size(x) a = Constant<value_int = 1>() b = Constant<value_int = 3>() y = Range(a, "
           "n, b)",
           "a = Constant<value_ints = [-2]>() b = Constant<value_ints = [-99]>() "
           "k = Constant<value_ints = [2]>() y = Slice(x, a, b, k, a)",
           "p = Constant<value_ints = [0, 0, 2, 0, 0, 3]>() y = Pad<mode = \"reflect\">(x, p)",
           "y = MaxPool<kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1>(x)",
           "y = AveragePool<kernel_shape = [2], strides = [3], auto_pad = \"SAME_LOWER\">(x)",
           "w = Constant<value = float[2, 1, 3] {1, 2, 3, 4, 5, 6}>() y = ConvTranspose<strides = "
           "[2]>(x, w)",
           "s = Constant<value_floats = [1.0, 1.0, 1.7]>() y = Resize(x, , s)",
           "t = Transpose<perm = [0, 2, 1]>(x) y = MatMul(t, x)",
           "k = Constant<value_int = -1>() y = Gather<axis = 2>(x, k)",
           "s = Shape(x) y = Tile(x, s)",
           "a = Constant<value_ints = [-1]>() b = Constant<value_ints = [99999999]>() "
           "last = Slice(x, a, b, a) c = Concat<axis = 2>(x, last) y = Sub(c, last)",
           "y = ArgMax<axis = 2, select_last_index = 1>(x)",
       }) {
    SCOPED_TRACE(body);
    CompiledOnce("(float[batch, 2, length] x) => (float y) { " + body + " }")
        .expect_as_when_fixed({1, 2, 7, 16, 3});
  }
}

TEST(OpenModels, ADimensionGivesWayToWhatItMustEqual) {
  CompiledOnce open(R"((float[past] a, float[n] b, float[total] m) => (float y) {
    c = Concat<axis = 0>(a, b) y = Mul(c, m) })");
  EXPECT_EQ(sizes_of(open.model).size(), 2);
  EXPECT_EQ(open.range(0).min, 0);
  EXPECT_EQ(open.error_at({{"past", 0}, {"n", 3}, {"total", 3}}), "no error");
  EXPECT_TRUE(
      open.error_at({{"past", 2}, {"n", 3}, {"total", 4}}).contains("the input \"m\" must be"));
}

TEST(OpenModels, ATableBoundsTheLength) {
  CompiledOnce open(R"((float[n] x) => (float y) {
    table = Constant<value_floats = [1.0, 2.0, 3.0, 4.0, 5.0]>() zero = Constant<value_ints = [0]>()
    n = Shape(x) part = Slice(table, zero, n) y = Add(x, part) })");
  EXPECT_EQ(open.range(0), (Interval{1, 5}));
  open.expect_as_when_fixed({1, 5});
  EXPECT_EQ(open.error_at({{"n", 6}}), "the size \"n\" is 6, outside its range 1:5");
}

TEST(OpenModels, ARunChecksWhatNoRangeCan) {
  CompiledOnce open(
      "(float[n] x) => (float y) { s = Constant<value_ints = [-1, 2]>() y = Reshape(x, s) }",
      {{"n", {2, 64}}});
  open.expect_as_when_fixed({2, 64});
  EXPECT_TRUE(open.error_at({{"n", 5}}).starts_with("the Reshape node"));
  EXPECT_EQ(open.error_at({{"n", 66}}), "the size \"n\" is 66, outside its range 2:64");
}

TEST(OpenModels, AShapeThatIsDataIsReadBack) {
  CompiledOnce reshape("(float[6] x, int64[2] s) => (float y) { y = Reshape(x, s) }");
  const Array x = array_of("f32[6] = [1, 2, 3, 4, 5, 6]");
  const auto as = [&](const std::string& shape) {
    return reshape.result({{"x", x}, {"s", array_of("i64[2] = " + shape)}});
  };
  EXPECT_EQ(as("[-1, 3]"), text_of(x.reshaped({2, 3})));
  EXPECT_EQ(as("[0, 1]"), text_of(x.reshaped({6, 1})));
  EXPECT_TRUE(input_error_of([&] { as("[4, 2]"); }).starts_with("the Reshape node"));

  CompiledOnce expand("(float[6] x, int64[2] s) => (float y) { y = Expand(x, s) }");
  EXPECT_EQ(expand.result({{"x", x}, {"s", array_of("i64[2] = [1, 1]")}}),
            text_of(x.reshaped({1, 6})));

  CompiledOnce slice("(float[6] x, int64[1] a, int64[1] b) => (float y) { y = Slice(x, a, b) }");
  const auto from = [&](const std::string& start) {
    return slice.result(
        {{"x", x}, {"a", array_of("i64[1] = " + start)}, {"b", array_of("i64[1] = [-1]")}});
  };
  EXPECT_EQ(from("[-3]"), text_of(array_of("f32[2] = [4, 5]")));
  EXPECT_EQ(from("[9223372036854775807]"), "f32[0] = []");
}

TEST(OpenModels, ASliceOfOneElementIsRepeated) {
  CompiledOnce second(R"((float[n] x) => (float y) {
    a = Constant<value_ints = [1]>() b = Constant<value_ints = [2]>() s = Slice(x, a, b) y = Mul(s, x) })");
  EXPECT_EQ(second.range(0).min, 2);
  second.expect_as_when_fixed({2, 9});

  CompiledOnce any(
      "(float[n] x, int64[1] a, int64[1] b) => (float y) { s = Slice(x, a, b) y = Sub(x, s) }");
  const auto between = [&](const std::string& start, const std::string& end) {
    return any.result({{"x", array_of("f32[3] = [1, 2, 4]")},
                       {"a", array_of("i64[1] = " + start)},
                       {"b", array_of("i64[1] = " + end)}});
  };
  EXPECT_EQ(between("[1]", "[2]"), text_of(array_of("f32[3] = [-1, 0, 2]")));
  EXPECT_EQ(between("[0]", "[3]"), text_of(array_of("f32[3] = [0, 0, 0]")));
  EXPECT_TRUE(input_error_of([&] { between("[0]", "[2]"); }).contains("must be 1 or n"));
}

TEST(OpenModels, PaddingThatIsDataMayCut) {
  for (const std::string mode : {"constant", "edge"}) {
    CompiledOnce pad("(float[n] x, int64[2] p) => (float y) { y = Pad<mode = \"" + mode +
                     "\">(x, p) }");
    EXPECT_EQ(
        pad.result({{"x", array_of("f32[3] = [1, 2, 4]")}, {"p", array_of("i64[2] = [-2, 1]")}}),
        text_of(array_of(mode == "edge" ? "f32[2] = [4, 4]" : "f32[2] = [4, 0]")));
  }
}

TEST(OpenModels, AnIndexIsCheckedAgainstTheOpenExtent) {
  CompiledOnce open("(float[n] x, int64[1] k) => (float y) { y = Gather(x, k) }");
  const auto at = [&](const std::string& index) {
    return open.result({{"x", array_of("f32[2] = [7, 8]")}, {"k", array_of("i64[1] = " + index)}});
  };
  EXPECT_EQ(at("[-2]"), text_of(array_of("f32[1] = [7]")));
  EXPECT_TRUE(input_error_of([&] {
                at("[2]");
              }).ends_with("the index 2 is out of range for an axis of n elements"));
}

TEST(OpenModels, WhatMustBeFixedIsNamed) {
  const OnnxModel onnx =
      onnx_model("(float[1, 1, 9] x, float[1, 1, k] w) => (float y) { y = Conv(x, w) }");
  EXPECT_TRUE(input_error_of([&] { import_model(onnx); }).ends_with("give --shape k=N"));
}

TEST(OpenModels, TiedWeightsAreStoredOnceInPanels) {
  CompiledOnce open(R"((float[n, 3] x) => (float y) {
    a = Constant<value = float {0}>() b = Constant<value = float {60}>() c = Constant<value = float {1}>()
    s = Constant<value_ints = [20, 3]>() r = Range(a, b, c) w = Reshape(r, s)
    k = ArgMax<axis = 1, keepdims = 0>(x) e = Gather(w, k) y = Gemm<transB = 1>(e, w) })");
  std::vector<Shape> consts;
  for (const Tensor& tensor : open.model.workload.tensors) {
    if (tensor.role == Role::Const) consts.push_back(tensor.shape);
  }
  EXPECT_EQ(consts, (std::vector<Shape>{{2, 3, 16}}));
  open.expect_as_when_fixed({1, 9});
}

}  // namespace
}  // namespace tilesmith
