#include "fuzz/against/open_rounding.h"

#include "graph/testing.h"

namespace tilesmith::fuzz {
namespace {

bool is_open(const OnnxModel& onnx, bool is_optimized) {
  return open_rounding(onnx, import_model(onnx), is_optimized).has_value();
}

TEST(OpenRounding, IsInAResizeOnlyWhereItsScaleWasRounded) {
  const auto resize = [](const std::string& mode, const std::string& scale) {
    return onnx_model("(float[5] x) => (float y) <float[1] s = {" + scale +
                      "}, float[0] r = {}> { y = Resize<mode = \"" + mode + "\">(x, r, s) }");
  };
  EXPECT_TRUE(is_open(resize("nearest", "0.6"), false));
  EXPECT_FALSE(is_open(resize("nearest", "0.75"), false));
  EXPECT_TRUE(is_open(resize("linear", "0.6"), false));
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
