// `--precision`, end to end.

#include "cli/tests/testing.h"
#include "onnx/testing.h"
#include "runtime/npy.h"
#include "support/json.h"
#include "support/machine/cpu.h"

namespace tilesmith::cli {
namespace {

class PrecisionOption : public CommandTest {
 protected:
  PrecisionOption() {
    // In bf16, 257 is 256. The terms are odd in number, and their sum is no bf16.
    write("m.onnx", onnx_proto(R"((float[1, 3] x) => (float y)
      <float[3, 2] w = {257, 1, 1, 1, 0, 1}> { y = MatMul(x, w) })")
                        .SerializeAsString());
    write("x.npy", encode_npy(array_of("f32[1, 3] = [1, 0.5, 257]")));
    write("a.tile", R"(
      input X: f32[6, 9]
      const W: f32[20, 6, 3]
      output Y[f<20, x<7]: f32 = sum(c<6, r<3; X[c, x + r] * W[f, c, r]))");
  }

  Finished in_bf16(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--precision", "bf16"});
    return tilesmith(arguments);
  }
};

TEST_F(PrecisionOption, RoundsTheFactorsOnlyWhenAskedAndSaysWhatThatCosts) {
  EXPECT_FALSE(tilesmith({"run", "m.onnx", "--input", "x=x.npy"}).out.contains("bf16"));
  EXPECT_EQ(text_of(read_npy(path("y.npy"))), "f32[1, 2] = [257.5, 258.5]");
  const Finished rounded = in_bf16({"run", "m.onnx", "--input", "x=x.npy", "--json"});
  EXPECT_EQ(text_of(read_npy(path("y.npy"))), "f32[1, 2] = [256.5, 257.5]");
  const Json cost = Json::parse(rounded.out)["precision"];
  EXPECT_EQ(cost["data"], "the given inputs");
  EXPECT_EQ(cost["outputs"][0]["max_error"], 1.0);
  EXPECT_EQ(cost["outputs"][0]["max_value"], 258.5);
  EXPECT_TRUE(in_bf16({"compile", "m.onnx", "-o", "m.so"}).out.contains("on generated inputs"));
}

TEST_F(PrecisionOption, AnInfinitySpoilsOnlyTheResultsThatReadIt) {
  write("b.tile", R"(
    input X: f32[5] = [1, 2, 3, inf, 5]
    const W: f32[2, 3] = [1, 1, 1, 1, 2, 3]
    output Y[x<2, f<2]: f32 = sum(r<3; X[x + r] * W[f, r]))");
  EXPECT_TRUE(in_bf16({"show", "b.tile", "--stage", "tile"}).out.contains("r<4"));
  ASSERT_EQ(in_bf16({"run", "b.tile"}).exit, 0);
  EXPECT_EQ(text_of(read_npy(path("Y.npy"))), "f32[2, 2] = [6.0, 14.0, inf, inf]");
}

TEST_F(PrecisionOption, UsesTheInstructionWhereThereIsOne) {
  EXPECT_EQ(in_bf16({"show", "a.tile", "--stage", "asm"}).out.contains("vdpbf16ps"),
            native_cpu().has("avx512bf16"));
  EXPECT_FALSE(tilesmith({"show", "a.tile", "--stage", "asm"}).out.contains("vdpbf16ps"));
}

TEST_F(PrecisionOption, TheOraclesJudgeTheRoundedProgram) {
  EXPECT_EQ(in_bf16({"check", "a.tile"}).exit, 0);
  EXPECT_EQ(in_bf16({"verify", "a.tile"}).exit, 0);
  EXPECT_EQ(in_bf16({"verify", "m.onnx"}).exit, 0);
}

TEST_F(PrecisionOption, IsRefusedWhereTheKernelsAreDecided) {
  write("own.tile", read_file(path("a.tile")) + "\nschedule\n");
  EXPECT_TRUE(in_bf16({"run", "own.tile"}).err.contains("no schedule of its own"));
  ASSERT_EQ(tilesmith({"compile", "a.tile", "-o", "a.so"}).exit, 0);
  EXPECT_EQ(in_bf16({"bench", "a.so"}).exit, 2);
  EXPECT_EQ(tilesmith({"run", "a.tile", "--precision", "f16"}).exit, 2);
}

}  // namespace
}  // namespace tilesmith::cli
