// `run`, `show` and `bench`, end to end.

#include "cli/tests/testing.h"
#include "lower/lower.h"
#include "onnx/testing.h"
#include "runtime/npy.h"
#include "support/files/installation.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class JobTest : public CommandTest {
 protected:
  JobTest() {
    write("a.tile", R"(
input A: i32[3] = [1, 2, 3]
const C: i32[] = [10]
output B[i<3]: i32 = A[i] * C[]
output S[]: i32 = sum(k<3; A[k])
)");
    write("m.onnx", network().SerializeAsString());
    write("x.npy", encode_npy(array_of("f32[1, 1, 4] = [1, -2, 3, 4]")));
  }

  static onnx::ModelProto network() {
    return onnx_proto(R"(
      (float[N, 1, 4] x) => (float y, float r) <float[1, 1, 2] w = {1, 2}, int64[1] rest = {-1}> {
        c = Conv<pads = [1, 0]>(x, w) r = Relu(c) p = MaxPool<kernel_shape = [2], strides = [2]>(r)
        n = Shape<end = 1>(x) shape = Concat<axis = 0>(n, rest) y = Reshape(p, shape)
      })");
  }

  std::string written(const std::string& name) const { return text_of(read_npy(path(name))); }

  Json json_of(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, 0) << finished.err;
    return Json::parse(finished.out);
  }

  void expect_bad_input(std::vector<std::string> arguments, const std::string& cause) const {
    arguments.insert(arguments.begin(), {"run", "--output-dir", "out"});
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, 2);
    EXPECT_TRUE(finished.err.contains(cause)) << finished.err;
    EXPECT_FALSE(std::filesystem::exists(path("out")));
  }
};

TEST_F(JobTest, RunUsesGivenInputsOverPinnedOnes) {
  EXPECT_EQ(tilesmith({"run", "a.tile", "--output-dir", "out"}).exit, 0);
  EXPECT_EQ(written("out/B.npy"), "i32[3] = [10, 20, 30]");

  write("a=b.npy", encode_npy(array_of("i32[3] = [4, 5, -6]")));
  const auto json = json_of({"run", "a.tile", "--input", "A=a=b.npy", "--output-dir", "out"});
  EXPECT_EQ(json["outputs"][1]["file"], "out/S.npy");
  EXPECT_EQ(written("out/B.npy"), "i32[3] = [40, 50, -60]");
  EXPECT_EQ(written("out/S.npy"), "i32[] = [3]");
}

TEST_F(JobTest, RunFixesAModelsShapesByItsInputs) {
  EXPECT_EQ(tilesmith({"run", "m.onnx", "--input", "x=x.npy"}).exit, 0);
  EXPECT_EQ(written("r.npy"), "f32[1, 1, 4] = [2.0, 0.0, 4.0, 11.0]");
  EXPECT_EQ(written("y.npy"), "f32[1, 2] = [2.0, 11.0]");

  EXPECT_EQ(tilesmith({"run", "m.onnx", "--shape", "x=3,1,4", "--generate-inputs"}).exit, 0);
  EXPECT_EQ(read_npy(path("y.npy")).shape(), (Shape{3, 2}));
}

TEST_F(JobTest, RunNamesTheCauseOfBadInput) {
  write("cut.onnx", network().SerializeAsString().substr(0, 100));
  write("i.npy", encode_npy(Array(Type::I32, {4})));
  write("refused.tile",
        read_file(path("a.tile")) + "schedule\n  k = loops(S)\n  parallel(k)\nexpect refused\n");
  expect_bad_input({"gone.onnx"}, "cannot read gone.onnx: No such file");
  expect_bad_input({"cut.onnx"}, "cut.onnx: error: this is not an ONNX model, or it is truncated");
  expect_bad_input({"m.onnx"}, R"(no values for "x")");
  expect_bad_input({"m.onnx", "--shape", "x=1,a"}, "`1,a` is not a shape");
  expect_bad_input({"m.onnx", "--input", "x=i.npy"}, "takes f32[N, 1, 4], but i32[4] was given");
  expect_bad_input({"a.tile", "--input", "A=i.npy"}, "A is i32[3], but i.npy holds i32[4]");
  expect_bad_input({"a.tile", "--input", "A=a.tile"}, "a.tile: error: this is not an .npy file");
  expect_bad_input({"a.tile", "--input", "C=i.npy"}, "the inputs are \"A\"");
  expect_bad_input({"refused.tile"}, "refused.tile:8:3: refused: parallel(k)");
}

TEST_F(JobTest, RunInventsNoValuesForAForgottenInput) {
  write("two.tile", "input A: f32[1, 1, 4]\ninput B: f32[]\noutput C[]: f32 = A[0, 0, 0] + B[]");
  const std::string complaint = R"(no values for "B"; the inputs are "A", "B")";
  expect_bad_input({"two.tile", "--input", "A=x.npy"}, complaint);
  expect_bad_input({"m.onnx", "--shape", "x=1,1,4"}, R"(no values for "x")");
  ASSERT_EQ(tilesmith({"compile", "two.tile", "-o", "two.so"}).exit, 0);
  expect_bad_input({"two.so", "--input", "A=x.npy"}, complaint);
  EXPECT_EQ(tilesmith({"run", "two.so", "--input", "A=x.npy", "--generate-inputs"}).exit, 0);
  EXPECT_EQ(tilesmith({"run", "two.tile"}).exit, 0);
}

TEST_F(JobTest, AnIndexOutOfRangeIsAnErrorAndGeneratedOnesAreInRange) {
  write(
      "g.onnx",
      onnx_proto("(int64[64] i) => (float y) <float[3] table = {1, 2, 3}> { y = Gather(table, i) }")
          .SerializeAsString());
  Array indices(Type::I64, {64});
  indices.set_int(17, 3);
  write("i.npy", encode_npy(indices));
  ASSERT_EQ(tilesmith({"compile", "g.onnx", "-o", "g.so"}).exit, 0);
  for (const std::string file : {"g.onnx", "g.so"}) {
    expect_bad_input({file, "--input", "i=i.npy"},
                     R"(the Gather node that makes "y": the index 3 )");
    expect_bad_input({file}, R"(no values for "i")");
    EXPECT_EQ(tilesmith({"run", file, "--generate-inputs"}).exit, 0);
    EXPECT_EQ(tilesmith({"bench", file, "--time", "0s"}).exit, 0);
  }
  expect_bad_input(
      {"g.onnx", "--input", "i=i.npy", "--runner", companion_program("tilesmith-worker")},
      "the index 3 ");
  expect_bad_input({"g.onnx", "--input", "i=i.npy", "--target", "opencl"}, "the index 3 ");
}

TEST_F(JobTest, BenchSaysWhenItsRandomInputsMayBeAtFault) {
  write("k.onnx", onnx_proto("(float[9] x, int64[1] k) => (float y, int64 z) { y, z = TopK(x, k) }")
                      .SerializeAsString());
  const Finished finished = tilesmith({"bench", "k.onnx"});
  EXPECT_EQ(finished.exit, 2);
  EXPECT_TRUE(finished.err.contains("the inputs that were not given are random")) << finished.err;
}

TEST_F(JobTest, AnOutputThatIsListedTwiceShiftsNoOther) {
  write("d.onnx",
        onnx_proto("(float[1, 1, 4] x) => (float a, float a, float b) { a = Neg(x) b = Abs(x) }")
            .SerializeAsString());
  ASSERT_EQ(tilesmith({"compile", "d.onnx", "-o", "d.so"}).exit, 0);
  for (const std::string file : {"d.onnx", "d.so"}) {
    ASSERT_EQ(tilesmith({"run", file, "--input", "x=x.npy", "--output-dir", file + ".out"}).exit,
              0);
    EXPECT_EQ(written(file + ".out/a.npy"), "f32[1, 1, 4] = [-1.0, 2.0, -3.0, -4.0]");
    EXPECT_EQ(written(file + ".out/b.npy"), "f32[1, 1, 4] = [1.0, 2.0, 3.0, 4.0]");
  }
}

TEST_F(JobTest, AnOutputMustBeAsItIsDeclared) {
  for (const std::string declared : {"float[1, 4, 1]", "float[4]", "double[1, 1, N]"}) {
    write("d.onnx", onnx_proto("(float[1, 1, 4] x) => (" + declared + " y) { y = Neg(x) }")
                        .SerializeAsString());
    expect_bad_input({"d.onnx", "--input", "x=x.npy"}, "but the graph makes f32[1, 1, 4]");
  }
}

TEST_F(JobTest, RunRefusesAPoolWindowLargerThanItsInput) {
  expect_bad_input({TILESMITH_SOURCE_DIR "/regressions/invalid/pool-window-larger-than-input.onnx"},
                   "node \"averagepool0\" (AveragePool): the window [8, 8] is larger than the "
                   "padded input [5, 5]");
}

TEST_F(JobTest, RunRefusesAFusedOperatorWhoseOperandsDoNotFit) {
  const std::string invalid = TILESMITH_SOURCE_DIR "/regressions/invalid/";
  expect_bad_input({invalid + "skip-larger-than-its-input.onnx"},
                   "f32[2, 1, 1] does not broadcast to f32[1, 1, 1]");
  expect_bad_input({invalid + "sines-fewer-than-cosines.onnx"},
                   "`sin_cache` is f32[1, 1], but needs the shape [2, 1]");
}

TEST_F(JobTest, RunWritesAllOutputsOrNone) {
  write("out/B.npy", "old");
  write("out/S.npy/in-the-way", "");
  EXPECT_EQ(tilesmith({"run", "a.tile", "--output-dir", "out"}).exit, 2);
  EXPECT_EQ(read_file(path("out/B.npy")), "old");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(path("out"))), 2);
}

TEST_F(JobTest, AnOutputsNameCannotLeaveTheFolder) {
  onnx::ModelProto model = onnx_proto("(int8[1] x) => (int8 a, int8 b) { a = Neg(x) b = Abs(x) }");
  for (const auto& [place, name] :
       {std::pair<int, std::string>{0, "../a\n"}, {1, std::string(300, 'b')}}) {
    model.mutable_graph()->mutable_node(place)->set_output(0, name);
    model.mutable_graph()->mutable_output(place)->set_name(name);
  }
  write("names.onnx", model.SerializeAsString());
  const auto json = json_of({"run", "names.onnx", "--generate-inputs", "--output-dir", "out"});
  EXPECT_EQ(json["outputs"][0]["name"], "../a\n");
  EXPECT_EQ(json["outputs"][0]["file"], "out/%2E.%2Fa%0A.npy");
  EXPECT_EQ(read_npy(path(json["outputs"][1]["file"])).type(), Type::I8);
}

TEST_F(JobTest, ShowPrintsEveryStage) {
  std::map<std::string, std::string> landmarks = {
      {"schedule", "Out0["}, {"llvm", "define "}, {"asm", "ret"}};
  for (const std::string_view pass : pass_names({})) landmarks.emplace(pass, "Out0[");
  for (const auto& [stage, landmark] : landmarks) {
    const Finished shown = tilesmith({"show", "m.onnx", "--shape", "x=1,1,4", "--stage", stage});
    EXPECT_TRUE(shown.out.contains("task Conv_1, calls: 1")) << stage << shown.err;
    EXPECT_TRUE(shown.out.contains(landmark)) << stage;
  }
  EXPECT_EQ(tilesmith({"show", "a.tile", "--stage", "nonsense"}).exit, 2);
}

TEST_F(JobTest, ShowGivesATaskAsAFileThatRuns) {
  write("task.tile", tilesmith({"show", "m.onnx", "--shape", "x=1,1,4", "--stage", "tile", "--task",
                                "MaxPool_0"})
                         .out);
  EXPECT_EQ(tilesmith({"run", "task.tile", "--input", "In0=x.npy"}).exit, 0);
  EXPECT_EQ(written("Out0.npy"), "f32[1, 1, 2] = [1.0, 4.0]");
}

TEST_F(JobTest, BenchReportsAMedian) {
  const auto tile = json_of({"bench", "a.tile", "--threads", "1", "--time", "0s"});
  EXPECT_EQ(tile["threads"], 1);
  EXPECT_EQ(tile["runs"], 3);
  EXPECT_GT(tile["first_ms"], 0);
  EXPECT_LE(tile["min_ms"], tile["median_ms"]);
  EXPECT_LE(tile["median_ms"], tile["max_ms"]);

  const auto model =
      json_of({"bench", "m.onnx", "--input", "x=x.npy", "--time", "0s", "--profile"});
  EXPECT_EQ(model["tasks"][0]["name"], "Conv_1");
  EXPECT_EQ(tilesmith({"bench", "a.tile", "--threads", "0"}).exit, 2);
}

}  // namespace
}  // namespace tilesmith::cli
