#include "cli/tests/testing.h"
#include "fuzz/plants/catalog.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class VerifyCommand : public CommandTest {
 protected:
  Json verified(std::vector<std::string> arguments, int exit) {
    arguments.insert(arguments.begin(), {"verify", "--json"});
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, exit) << finished.out << finished.err;
    return Json::parse(finished.out);
  }

  const std::string regressions = TILESMITH_SOURCE_DIR "/regressions/";
  const std::string reshape = regressions + "onnx/reshape-zero-copies-a-dimension/model.onnx";
};

TEST_F(VerifyCommand, AcceptsRightKernelsOnEachTargetAndWritesNothing) {
  for (const char* target : {"cpu", "cuda:sm_90", "opencl"}) {
    for (const std::string& file : {regressions + "sizes/padded-convolution.tile", reshape}) {
      const Json result = verified({file, "--target", target}, 0);
      EXPECT_EQ(result.at("verdict"), "equivalent");
      EXPECT_EQ(result.at("tasks").at(0).at("verdict"), "equivalent");
      EXPECT_TRUE(result.at("tasks").at(0).at("name").is_string() &&
                  result.at("seconds").is_number());
    }
  }
  EXPECT_FALSE(std::filesystem::exists(path("verify-out")));
}

TEST_F(VerifyCommand, CatchesEachFaultOfRealSizesWithACaseThatCheckReplays) {
  for (const fuzz::PlantedFault& fault : fuzz::size_faults()) {
    const std::string plant(fault.name);
    const Json result =
        verified({regressions + std::string(fault.shown_by.at(0)), "--plant", plant}, 1);
    ASSERT_EQ(result.at("verdict"), "different") << plant;
    EXPECT_EQ(tilesmith({"check", result.at("case"), "--plant", plant}).exit, 1) << plant;
  }
}

TEST_F(VerifyCommand, AFaultOfAGraphPassComesWithATestFolder) {
  const Json result = verified({reshape, "--plant", "reshape-by-columns"}, 1);
  EXPECT_EQ(result.at("verdict"), "different");
  EXPECT_EQ(result.at("tasks").at(0).at("verdict"), "equivalent");
  EXPECT_EQ(tilesmith({"check", result.at("case"), "--plant", "reshape-by-columns"}).exit, 1);
}

TEST_F(VerifyCommand, ComparesTwoWorkloadsOrTwoModels) {
  write("a.tile", "input X: f32[4]\noutput Y[i<4]: f32 = X[i] * 2.0");
  write("b.tile", "input X: f32[4]\noutput Y[i<4]: f32 = X[i] + X[i]");
  write("c.tile", "input X: f32[4]\noutput Y[i<4]: f32 = X[i] + X[min(i, 2)]");
  EXPECT_EQ(verified({"a.tile", "--same-as", "b.tile"}, 0).at("verdict"), "equivalent-over-reals");
  const Json result = verified({"a.tile", "--same-as", "c.tile"}, 1);
  EXPECT_TRUE(result.at("message").get<std::string>().starts_with("Y[3] is "));
  EXPECT_EQ(tilesmith({"check", result.at("case")}).exit, 1);
  EXPECT_EQ(tilesmith({"verify", "a.tile", "--same-as", ""}).exit, 2);
  EXPECT_EQ(verified({reshape, "--same-as", reshape}, 0).at("verdict"), "equivalent");

  EXPECT_TRUE(
      tilesmith({"verify", "a.tile", "--same-as", reshape}).err.contains("not one of each"));
  EXPECT_TRUE(tilesmith({"verify", reshape, "--same-as",
                         regressions + "onnx/softmax-11-flattens/model.onnx"})
                  .err.contains("only one of the two has"));
}

}  // namespace
}  // namespace tilesmith::cli
