#include "cli/tests/testing.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

using MergeCommand = CommandTest;

TEST_F(MergeCommand, AddsCountsAndKeepsOneGroupForOneFault) {
  int64_t cases = 0;
  for (const char* seed : {"1", "2"}) {
    const Finished part = tilesmith({"fuzz", "--plant", "split-division", "--first", "--jobs", "1",
                                     "--time", "10m", "--seed", seed, "--out", seed, "--json"});
    cases += Json::parse(part.out).at("cases").get<int64_t>();
  }
  EXPECT_EQ(tilesmith({"merge", "1", "-o", "both"}).exit, 1);
  const auto both = Json::parse(tilesmith({"merge", "2", "-o", "both", "--json"}).out);
  EXPECT_EQ(both.at("cases"), cases);
  EXPECT_EQ(both.at("jobs"), 2);
  EXPECT_EQ(both.at("groups").size(), 1);
  for (const auto& finding : both.at("findings")) {
    const std::string file = finding.at("file");
    EXPECT_TRUE(file.starts_with("both/findings/"));
    EXPECT_TRUE(read_file(path(file)).contains("# Replay: tilesmith check " + file));
  }
  EXPECT_EQ(tilesmith({"merge", "both", "-o", "both"}).exit, 2);
  EXPECT_EQ(tilesmith({"merge", "nowhere", "-o", "both"}).exit, 2);

  tilesmith({"fuzz", "parse-tile", "--cases", "10", "--out", "plain"});
  EXPECT_TRUE(tilesmith({"merge", "plain", "-o", "both"}).err.contains("--plant split-division"));
  std::filesystem::remove_all(path("1/findings"));
  EXPECT_EQ(tilesmith({"merge", "1", "-o", "dealt-with"}).exit, 0);
}

}  // namespace
}  // namespace tilesmith::cli
