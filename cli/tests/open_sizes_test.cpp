// A `.tile` file with open sizes, through each command.

#include <algorithm>
#include <string>
#include <vector>

#include "cli/tests/testing.h"
#include "onnx/testing.h"
#include "runtime/npy.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class OpenSizes : public CommandTest {
 protected:
  OpenSizes() {
    write("a.tile", R"(size n = 1:300
input X: i32[n, 2]
let Total[k<2]: i32 = sum(r<n; X[r, k])
output Y[i<n]: i32 = X[i, 0] * Total[1] + i32(n)
)");
    write("one.npy", encode_npy(array_of("i32[1, 2] = [5, 2]")));
    write("three.npy", encode_npy(array_of("i32[3, 2] = [1, 2, 3, 4, 5, 4]")));
    write("many.npy", encode_npy(Array(Type::I32, {301, 2})));
  }

  Json succeeding(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, 0) << finished.out << finished.err;
    return Json::parse(finished.out);
  }

  /// `command` is a `run` that lacks its input.
  void expect_every_size_in_range(std::vector<std::string> command) const {
    command.insert(command.end(), {"--input", "X=one.npy"});
    succeeding(command);
    EXPECT_EQ(text_of(read_npy(path("Y.npy"))), "i32[1] = [11]");
    command.back() = "X=three.npy";
    succeeding(command);
    EXPECT_EQ(text_of(read_npy(path("Y.npy"))), "i32[3] = [13, 33, 53]");
    command.back() = "X=many.npy";
    const Finished refused = tilesmith(command);
    EXPECT_EQ(refused.exit, 2);
    EXPECT_TRUE(refused.err.contains(R"("n" is 301, outside its range 1:300)")) << refused.err;
  }
};

TEST_F(OpenSizes, RunTakesThemFromItsInputs) {
  expect_every_size_in_range({"run", "a.tile"});
  expect_every_size_in_range({"run", "a.tile", "--target", "opencl"});
}

TEST_F(OpenSizes, OneLibraryServesThemAll) {
  const Json library = succeeding({"compile", "a.tile", "-o", "a.so"});
  EXPECT_EQ(library["sizes"], Json::parse(R"([{"name": "n", "least": 1, "most": 300}])"));
  EXPECT_EQ(library["inputs"][0]["shape"], Json::parse(R"(["n", 2])"));
  expect_every_size_in_range({"run", "a.so"});
}

TEST_F(OpenSizes, ShapeFixesOneOrBoundsIt) {
  const Json fixed = succeeding({"compile", "a.tile", "--shape", "n=3", "-o", "a.so"});
  EXPECT_EQ(fixed["sizes"], Json::parse(R"([{"name": "n", "least": 3, "most": 3}])"));
  succeeding({"compile", "a.tile", "--shape", "n=1:2", "-o", "a.so"});
  EXPECT_TRUE(tilesmith({"run", "a.so", "--input", "X=three.npy"}).err.contains("range 1:2"));
  EXPECT_EQ(tilesmith({"compile", "a.tile", "--shape", "n=301", "-o", "a.so"}).exit, 2);
}

TEST_F(OpenSizes, AllShapesTogetherMustGiveEachOneValue) {
  const auto run = [&](const std::string& inputs) {
    write("b.tile", "size n = 1:100 at 6\n" + inputs + "output Y[i<n]: i32 = 0\n");
    return tilesmith({"run", "b.tile", "--generate-inputs"});
  };
  const std::string halves = "input A: f32[n // 2]\n";
  EXPECT_TRUE(run(halves + "input B: f32[3 * n]\n").out.contains("i32[6]"));
  EXPECT_TRUE(run("input B: f32[n % 2]\n" + halves).out.contains("i32[6]"));
  EXPECT_TRUE(run(halves).err.contains("fit the size \"n\" at both 6 and 7"));
}

TEST_F(OpenSizes, VerifySaysWhichItCovered) {
  write("a.tile", read_file(path("a.tile")) +
                      "schedule\n i = loops(Y)\n io, _ = split(i, [_, 8])\n parallel(io)\n");
  const Json all = succeeding({"verify", "a.tile"});
  EXPECT_EQ(all["verdict"], "equivalent");
  for (const int n : {1, 7, 8, 9, 300})
    EXPECT_EQ(std::ranges::count(all["sizes"], Json({{"n", n}})), 1) << n << all["sizes"];
  EXPECT_EQ(succeeding({"verify", "a.tile", "--shape", "n=77"})["sizes"],
            Json::parse(R"([{"n": 77}])"));
  EXPECT_EQ(tilesmith({"verify", "a.tile", "--plant", "open-tail-dropped"}).exit, 1);
  succeeding({"verify", "a.tile", "--plant", "open-tail-dropped", "--shape", "n=16"});
}

TEST_F(OpenSizes, ATunedScheduleServesThemAll) {
  const Json tuned = succeeding({"tune", "a.tile", "--db", "a.db", "--trials", "6", "--runner",
                                 shell_word(TILESMITH_FAULTY_WORKER) + " none ."});
  EXPECT_TRUE(tuned["failures"].empty()) << tuned["failures"];
  EXPECT_TRUE(tilesmith({"compile", "a.tile", "--db", "a.db", "-o", "a.so"})
                  .out.contains("task a.tile: tuned"));
  expect_every_size_in_range({"run", "a.so"});
  expect_every_size_in_range({"run", "a.tile", "--db", "a.db"});
  succeeding({"check", "a.tile", "--db", "a.db"});
}

TEST_F(OpenSizes, TheSampleOfFormat2StillMeansTheSame) {
  succeeding({"check", TILESMITH_SOURCE_DIR "/regressions/formats/tile-2.tile"});
}

}  // namespace
}  // namespace tilesmith::cli
