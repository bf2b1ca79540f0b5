#include "fuzz/against/open_rounding.h"

#include "graph/testing.h"

namespace tilesmith::fuzz {
namespace {

/// For a graph whose one input is `x`.
std::optional<OpenRounding> open_in(const std::string& graph, const std::string& x,
                                    bool is_optimized = false) {
  return open_rounding(onnx_model(graph), {{"x", array_of(x)}}, is_optimized);
}

/// The offsets that are left open in the `count` elements of a Resize.
std::vector<int64_t> open_cells(const std::string& input, const std::string& attributes,
                                const std::string& scale, int64_t count) {
  const OnnxModel onnx =
      onnx_model("(" + input + " x) => (float y) <float[1] s = {" + scale +
                 "}, float[0] r = {}> { y = Resize<" + attributes + ">(x, r, s) }");
  const Model model = import_model(onnx);
  const Shape& shape = model.workload[model.inputs.front().tensor].shape;
  const auto open = open_rounding(onnx, {{"x", Array(Type::F32, shape)}}, false);
  std::vector<int64_t> cells;
  for (int64_t offset = 0; open && offset < count; ++offset) {
    if (open->covers(offset)) cells.push_back(offset);
  }
  return cells;
}

TEST(OpenRounding, IsInAResizeOnlyWhereARoundedScalePutsACellOnABoundary) {
  using Cells = std::vector<int64_t>;
  EXPECT_EQ(open_cells("float[10]", R"(mode = "nearest")", "0.6", 6), (Cells{1, 4}));
  EXPECT_EQ(open_cells("float[10]", R"(mode = "linear")", "0.6", 6), (Cells{1, 4}));
  EXPECT_EQ(open_cells("float[8]", R"(mode = "nearest")", "0.75", 6), Cells());
  EXPECT_EQ(open_cells("float[10]", R"(coordinate_transformation_mode = "asymmetric")", "0.6", 6),
            Cells{3});
  EXPECT_EQ(open_cells("float[5, 2]", "axes = [-2]", "0.6", 6), (Cells{2, 3}));
}

TEST(OpenRounding, GivesOnlyAnInterpolationSlackByItsLargestInput) {
  const auto slack = [](const std::string& input, const std::string& mode) {
    const std::string resize = "Resize<mode = \"" + mode + "\">(" + input + ", r, s)";
    const std::string start = "(float[4] x) => (float y) <float[1] s = {0.6}, float[0] r = {}>";
    return open_in(start + "{ t = Add(x, x) y = " + resize + " }", "f32[4] = [1, -8, 2, 4]")
        .value()
        .slack;
  };
  EXPECT_EQ(slack("x", "linear"), 0x1p-15);
  EXPECT_EQ(slack("t", "cubic"), 0x1p-14);
  EXPECT_EQ(slack("x", "nearest"), 0);
}

TEST(OpenRounding, IsInAScaledProductOnlyOnceOptimizedAndWhollyOnlyIn16Bits) {
  const auto scaled = [](const std::string& bits, const std::string& op, bool is_optimized) {
    const std::string type = bits == "16" ? "float16" : "float";
    return open_in("(" + type + "[1, 1] x) => (float y) { p = " + op + "(x, x) y = Mul(p, x) }",
                   "f" + bits + "[1, 1] = [-2]", is_optimized);
  };
  EXPECT_TRUE(scaled("16", "MatMul", true).value().covers(0));
  EXPECT_FALSE(scaled("32", "MatMul", true).value().covers(0));
  EXPECT_EQ(scaled("32", "MatMul", true).value().slack, 0x1p-18);
  EXPECT_FALSE(scaled("16", "MatMul", false));
  EXPECT_FALSE(scaled("16", "Sub", true));
}

TEST(OpenRounding, IsInANormalizationOnlyWithAHugeOperand) {
  const std::string graph =
      "(float[1] x) => (float y) <float[1, 1, 2] d = {1, 2}, float[1] b = {0}> "
      "{ y = InstanceNormalization(d, x, b) }";
  EXPECT_TRUE(open_in(graph, "f32[1] = [1e38]").value().covers(0));
  EXPECT_FALSE(open_in(graph, "f32[1] = [1e10]"));
}

}  // namespace
}  // namespace tilesmith::fuzz
