#include "cli/tests/testing.h"
#include "onnx/testing.h"

namespace tilesmith::cli {
namespace {

class CheckCommand : public CommandTest {
 protected:
  CheckCommand() {
    const std::string sums = "input A: f32[4, 8]\noutput S[i<4]: f32 = sum(k<8; A[i, k])\n";
    write("cases/good.tile", sums);
    write("cases/deeper/refused.tile", sums + "schedule\n  _, k = loops(S)\n  parallel(k)\n");
    write("cases/notes.txt", "not a case");
    write("bad.tile", "output B[i<8]: f32 = B[i]\n");
  }

  const std::string models = TILESMITH_SOURCE_DIR "/regressions/onnx/";
};

TEST_F(CheckCommand, SaysWhichOraclesRan) {
  const Finished finished = tilesmith({"check", "cases/good.tile"});
  EXPECT_EQ(finished.exit, 0);
  EXPECT_TRUE(
      finished.out.starts_with("cases/good.tile: ok: reference, loop interpreter, native;"));
}

TEST_F(CheckCommand, ShowsARefusalThatWasNotExpectedAtItsLine) {
  const Finished finished = tilesmith({"check", "cases"});
  EXPECT_EQ(finished.exit, 1);
  EXPECT_TRUE(finished.out.contains("cases/deeper/refused.tile:5:3: refused: parallel(k)"));
  EXPECT_TRUE(finished.out.ends_with("1 passed, 1 failed, 0 could not be checked\n"));
}

TEST_F(CheckCommand, GoesOnAfterBadInput) {
  const Finished finished =
      tilesmith({"check", "bad.tile", "gone.tile", "cases/good.tile", "--json"});
  EXPECT_EQ(finished.exit, 2);
  EXPECT_TRUE(finished.out.starts_with(R"({"passed":1,"failed":0,"errors":2,)")) << finished.out;
  EXPECT_TRUE(finished.err.contains("bad.tile:1:22: error: B reads itself"));
  EXPECT_TRUE(finished.err.contains("cannot read gone.tile"));
}

TEST_F(CheckCommand, NamesAPlantedRule) {
  const std::string file =
      TILESMITH_SOURCE_DIR "/regressions/arith/split-of-truncating-division.tile";
  const Finished finished = tilesmith({"check", file, "--plant", "split-division"});
  EXPECT_EQ(finished.exit, 1);
  EXPECT_TRUE(finished.out.contains("blame: split-division")) << finished.out;
}

TEST_F(CheckCommand, DoesNotPassAFolderWithNothingToCheck) {
  write("empty/notes.txt", "");
  EXPECT_EQ(tilesmith({"check", "empty"}).exit, 2);
}

TEST_F(CheckCommand, HoldsAModelToItsStoredOutputs) {
  std::filesystem::copy(models + "softmax-11-flattens", path("model"),
                        std::filesystem::copy_options::recursive);
  EXPECT_TRUE(tilesmith({"check", "model"}).out.contains("ok: reference, native, stored outputs"));

  write("model/test_data_set_0/output_0.pb", read_file(path("model/test_data_set_0/input_0.pb")));
  const Finished wrong = tilesmith({"check", "model"});
  EXPECT_EQ(wrong.exit, 1);
  EXPECT_TRUE(wrong.out.contains("but the stored output has")) << wrong.out;

  std::filesystem::remove(path("model/test_data_set_0/output_0.pb"));
  EXPECT_TRUE(tilesmith({"check", "model"}).out.contains("ok: reference, native, second reading"));
}

TEST_F(CheckCommand, CompilesAModelAnewForEachChangeOfShape) {
  write(
      "m/model.onnx",
      onnx_proto("(int8[N] x, int64[2] s) => (int8 y) { y = Reshape(x, s) }").SerializeAsString());
  for (int number = 0; const auto& [x, s, y] :
                       {std::tuple{"i8[2] = [1, 2]", "i64[2] = [1, -1]", "i8[1, 2] = [1, 2]"},
                        {"i8[2] = [3, 4]", "i64[2] = [1, -1]", "i8[1, 2] = [3, 4]"},
                        {"i8[2] = [3, 4]", "i64[2] = [-1, 1]", "i8[2, 1] = [3, 4]"},
                        {"i8[1] = [5]", "i64[2] = [-1, 1]", "i8[1, 1] = [5]"}}) {
    const std::string set = "m/test_data_set_" + std::to_string(number++);
    write(set + "/input_0.pb", encode_onnx_tensor({"x", array_of(x)}));
    write(set + "/input_1.pb", encode_onnx_tensor({"s", array_of(s)}));
    write(set + "/output_0.pb", encode_onnx_tensor({"y", array_of(y)}));
  }
  EXPECT_EQ(tilesmith({"check", "m"}).exit, 0);

  for (const std::string set : {"test_data_set_3", "test_data_set_1"}) {
    write("m/" + set + "/output_0.pb", encode_onnx_tensor({"y", array_of("i8[1, 2] = [0, 0]")}));
    EXPECT_TRUE(tilesmith({"check", "m"}).out.contains(set + ": y")) << set;
  }
}

}  // namespace
}  // namespace tilesmith::cli
