#include "fuzz/against/open_rounding.h"

#include "onnx/testing.h"

namespace tilesmith::fuzz {
namespace {

/// For a graph whose one input is `x`.
std::optional<OpenRounding> open_in(const std::string& graph, const std::string& x,
                                    bool is_optimized = false) {
  return open_rounding(onnx_model(graph), {{"x", array_of(x)}}, is_optimized);
}

TEST(OpenRounding, GivesAnInterpolationSlackThatNoOutlierWidens) {
  const auto open = [](const std::string& mode, const std::string& x) {
    return open_in(
        "(float[5] x) => (float y) <float[1] s = {0.6}, float[0] r = {}> { y = "
        "Resize<mode = \"" +
            mode + "\">(x, r, s) }",
        "f32[5] = " + x);
  };
  EXPECT_EQ(open("linear", "[1, -8, 2, 4, 2]").value().slack, 5 * 0x1p-19);
  EXPECT_EQ(open("cubic", "[1, -1e9, 2, 4, 2]").value().slack, 5 * 0x1p-19);
  EXPECT_FALSE(open("nearest", "[1, -8, 2, 4, 2]"));
}

TEST(OpenRounding, IsInAScaledProductOnlyOnceOptimized) {
  const auto scaled = [](const std::string& bits, const std::string& op, bool is_optimized) {
    const std::string type = bits == "16" ? "float16" : "float";
    return open_in("(" + type + "[1, 1] x) => (float y) { p = " + op + "(x, x) y = Mul(p, x) }",
                   "f" + bits + "[1, 1] = [-2]", is_optimized);
  };
  EXPECT_EQ(scaled("16", "MatMul", true).value().slack, 0x1p-5);
  EXPECT_EQ(scaled("32", "MatMul", true).value().slack, 0x1p-18);
  EXPECT_FALSE(scaled("16", "MatMul", false));
  EXPECT_FALSE(scaled("16", "Sub", true));
}

TEST(OpenRounding, IsNotInANormalizationWithAHugeOperand) {
  EXPECT_FALSE(
      open_in("(float[1] x) => (float y) <float[1, 1, 2] d = {1, 2}, float[1] b = {0}> "
              "{ y = InstanceNormalization(d, x, b) }",
              "f32[1] = [1e38]"));
}

}  // namespace
}  // namespace tilesmith::fuzz
