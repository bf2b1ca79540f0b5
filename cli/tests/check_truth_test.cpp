// `check` passes only what it could tell, and what it passes is right.
#include <regex>

#include "cli/tests/testing.h"
#include "onnx/testing.h"
#include "oracle/check/models/test_folder.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class CheckTruth : public CommandTest {
 protected:
  void write_model(const std::string& name, const std::string& graph) const {
    write(name, onnx_proto(graph).SerializeAsString());
  }
};

// With no excuse, whatever the oracles allow.
TEST(StoredValues, AreMetToFiveDigits) {
  int models = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(TILESMITH_SOURCE_DIR "/regressions/values")) {
    if (!entry.is_directory()) continue;
    const OnnxModel onnx = read_onnx(entry.path() / "model.onnx");
    const DataSet set = read_data_sets(onnx).at(0);
    for (const auto& [name, actual] : outputs_of(onnx, set.inputs)) {
      for (int64_t offset = 0; offset < actual.size(); ++offset) {
        const double stored = set.outputs.value().at(name).float_at(offset);
        ASSERT_NEAR(actual.float_at(offset), stored, 1e-5 * (1 + std::abs(stored))) << entry;
      }
    }
    ++models;
  }
  EXPECT_GT(models, 0);
}

TEST_F(CheckTruth, ACaseThatNoInputsDecideIsNoPass) {
  write("noise.tile", R"(input A: f32[64]
    let S[]: f32 = sum(k<64; exp(A[k] * 0.01 + 0.3))
    let T[]: f32 = sum(k<64; exp(A[63 - k] * 0.01 + 0.3))
    output Y[]: f32 = sin((S[] - T[]) * 1e9))");
  const Finished finished = tilesmith({"check", "noise.tile", "--json"});
  EXPECT_EQ(finished.exit, 1);
  const auto json = Json::parse(finished.out);
  EXPECT_EQ(json["passed"], 0);
  EXPECT_EQ(json["undecided"], 1);
  EXPECT_EQ(json["cases"][0]["ok"], false);
  EXPECT_TRUE(tilesmith({"check", "noise.tile"}).out.starts_with("noise.tile: undecided: "));
}

TEST_F(CheckTruth, ABf16ProductThatSkipsTermsFails) {
  write("product.tile", R"(input A: bf16[8, 512]
    input B: bf16[512, 8]
    output C[i<8, j<8]: bf16 = sum(k<512; A[i, k] * B[k, j])
    schedule
      i, j, k = loops(C)
      ko, ki = split(k, [_, 32])
      unroll(ki))");
  EXPECT_EQ(tilesmith({"check", "product.tile"}).exit, 0);
  EXPECT_TRUE(
      tilesmith({"check", "product.tile", "--plant", "short-unroll"}).out.contains("wrong-value"));
}

TEST_F(CheckTruth, AMaskExcusesNoOtherElement) {
  write_model("m/model.onnx", "(float[3] x) => (float y) { y = Identity(x) }");
  write("m/test_data_set_0/input_0.pb",
        encode_onnx_tensor({"x", array_of("f32[3] = [1, -1e9, 2]")}));
  write("m/test_data_set_0/output_0.pb",
        encode_onnx_tensor({"y", array_of("f32[3] = [1, -1e9, 77]")}));
  EXPECT_EQ(tilesmith({"check", "m"}).exit, 1);
}

TEST_F(CheckTruth, AModelWithoutStoredOutputsGetsASecondReading) {
  write_model("m.onnx", "(float[N, 4] x) => (float y) { a = Neg(x) g = Gelu(a) y = Abs(g) }");
  const Finished right = tilesmith({"check", "m.onnx", "--shape", "x=2,4"});
  EXPECT_EQ(right.exit, 0) << right.out << right.err;
  EXPECT_TRUE(right.out.contains("second reading of ONNX"));

  const Finished wrong =
      tilesmith({"check", "m.onnx", "--shape", "x=2,4", "--plant", "gelu-forms-swapped"});
  EXPECT_EQ(wrong.exit, 1);
  EXPECT_TRUE(wrong.out.contains("the Gelu node") && wrong.out.contains("blame: import"))
      << wrong.out;
}

TEST_F(CheckTruth, AFaultOfTheImportInAUsersModelIsReduced) {
  write_model("m.onnx", "(float[2, 4] x) => (float y) { a = Neg(x) g = Gelu(a) y = Abs(g) }");
  ASSERT_EQ(tilesmith({"doctor", "--install"}).exit, 0);
  EXPECT_EQ(tilesmith({"reduce", "m.onnx", "-o", "small", "--plant", "gelu-forms-swapped"}).exit,
            0);
  EXPECT_EQ(read_onnx(path("small/model.onnx")).nodes.back().op, "Gelu");
  EXPECT_EQ(tilesmith({"replay", "small", "--plant", "gelu-forms-swapped"}).exit, 1);
  EXPECT_EQ(tilesmith({"replay", "small"}).exit, 0);
}

TEST_F(CheckTruth, ACampaignWithoutTheSecondReadingSaysSo) {
  environment["XDG_CACHE_HOME"] = path("empty");
  EXPECT_TRUE(
      tilesmith({"fuzz", "--cases", "30", "--seed", "1"}).out.contains("import went unjudged"));
  EXPECT_TRUE(tilesmith({"doctor"}).out.contains("doctor --install"));
  EXPECT_FALSE(std::filesystem::exists(path("empty/tilesmith/adapters")));
}

// With `__restrict__` on it, nvcc moves a load of an output above the barrier before it.
TEST_F(CheckTruth, PrintedCodePromisesNothingOfWhatItWrites) {
  for (const std::string language : {"cuda", "opencl"}) {
    const std::string code =
        tilesmith({"show",
                   TILESMITH_SOURCE_DIR "/regressions/values/output-read-after-a-barrier.tile",
                   "--stage", language})
            .out;
    const std::regex parameter(R"((const )?\w+\* (__restrict__|restrict) )");
    int promises = 0;
    for (std::sregex_iterator match(code.begin(), code.end(), parameter), end; match != end;
         ++match, ++promises)
      EXPECT_TRUE((*match)[1].matched) << match->str();
    EXPECT_GT(promises, 0);
  }
}

}  // namespace
}  // namespace tilesmith::cli
