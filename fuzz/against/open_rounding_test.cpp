#include "fuzz/against/open_rounding.h"

#include "graph/testing.h"

namespace tilesmith::fuzz {
namespace {

bool is_open(const OnnxModel& onnx, bool is_optimized) {
  return open_rounding(onnx, import_model(onnx), is_optimized).has_value();
}

/// The offsets that are left open in the `count` elements of a Resize.
std::vector<int64_t> open_cells(const std::string& input, const std::string& attributes,
                                const std::string& scale, int64_t count) {
  const OnnxModel onnx =
      onnx_model("(" + input + " x) => (float y) <float[1] s = {" + scale +
                 "}, float[0] r = {}> { y = Resize<" + attributes + ">(x, r, s) }");
  const auto open = open_rounding(onnx, import_model(onnx), false);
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
    const OnnxModel onnx = onnx_model(
        "(float[4] x) => (float y) <float[1] s = {0.6}, float[0] r = {}> { t = Add(x, x) y = "
        "Resize<mode = \"" +
        mode + "\">(" + input + ", r, s) }");
    return interpolation_slack(onnx, {{"x", array_of("f32[4] = [1, -8, 2, 4]")}});
  };
  EXPECT_EQ(slack("x", "linear"), 0x1p-15);
  EXPECT_EQ(slack("t", "cubic"), 0x1p-14);
  EXPECT_EQ(slack("x", "nearest"), 0);
}

TEST(OpenRounding, IsInAScaledProductOnlyOf16BitsAndOptimized) {
  const auto scaled = [](const std::string& type, const std::string& op) {
    return onnx_model("(" + type + "[2, 2] x) => (float y) { p = " + op + "(x, x) y = Mul(p, x) }");
  };
  EXPECT_TRUE(is_open(scaled("float16", "MatMul"), true));
  EXPECT_FALSE(is_open(scaled("float16", "MatMul"), false));
  EXPECT_FALSE(is_open(scaled("float", "MatMul"), true));
  EXPECT_FALSE(is_open(scaled("float16", "Sub"), true));
}

}  // namespace
}  // namespace tilesmith::fuzz
