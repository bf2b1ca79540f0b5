#include "cli/tests/testing.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class TriageCommand : public CommandTest {
 protected:
  static constexpr const char* passing = "output A[]: i32 = 1\n";
  /// It fails with no planted fault, as a real finding does.
  static constexpr const char* failing = "output A[]: i32 = 1\nexpect A = [2]\n";

  Json json_of(std::vector<std::string> arguments, int exit) const {
    arguments.emplace_back("--json");
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, exit) << finished.out << finished.err;
    return Json::parse(finished.out);
  }

  /// Of the folder `regressions`, found as the project's own are.
  Finished ctest() const {
    write("CTestTestfile.cmake",
          "set(tilesmith \"" TILESMITH_BINARY "\")\nset(folder \"" + path("regressions") +
              "\")\ninclude(\"" TILESMITH_SOURCE_DIR "/regressions/discover.cmake\")\n");
    return shell({"ctest", "--no-tests=error"});
  }

  void replace(const std::string& name, std::string_view old, std::string_view other) const {
    std::string text = read_file(path(name));
    write(name, text.replace(text.rfind(old), old.size(), other));
  }
};

TEST_F(TriageCommand, FollowsAFindingFromNewThroughKnownToFixed) {
  write("night/open.tile", failing);
  write("night/gone.tile", passing);
  write("regressions/old.tile", passing);
  auto sorted = json_of({"triage", "night"}, 1);
  EXPECT_EQ(sorted.at("new").at(0).at("file"), "night/open.tile");
  EXPECT_EQ(sorted.at("fixed").at(0).at("file"), "night/gone.tile");

  EXPECT_EQ(json_of({"triage", "night", "regressions", "--promote"}, 0).at("promoted").size(), 1);
  EXPECT_EQ(json_of({"triage", "night/gone.tile", "--promote"}, 0).at("promoted").size(), 1);
  EXPECT_EQ(read_file(path("regressions/found/gone.tile")), passing);
  // These were never findings, and so are copied.
  EXPECT_EQ(std::filesystem::remove_all(path("night")), 3);
  EXPECT_TRUE(ctest().out.contains("0 tests failed out of 3"));
  write("night/again.tile", failing);
  EXPECT_EQ(json_of({"triage", "night"}, 0).at("known").size(), 1);

  replace("regressions/found/open.tile", "[2]", "[1]");
  EXPECT_TRUE(ctest().out.contains("1 tests failed out of 3"));
  json_of({"triage", "regressions/found/open.tile", "--promote"}, 0);
  EXPECT_TRUE(ctest().out.contains("0 tests failed out of 3"));
}

TEST_F(TriageCommand, SetsApartWhatCannotBeReplayedHere) {
  write("large.tile", "target cuda\noutput A[i<4]: i32 = i32((i - 2) // 3)\n");
  json_of({"reduce", "large.tile", "-o", "regressions/far.tile", "--plant", "truncated-floor"}, 0);
  replace("regressions/far.tile", "Device: none", "Device: a card that nobody has");
  write("night/broken.tile", "output A[");
  const auto sorted = json_of({"triage", "night", "regressions"}, 0);
  EXPECT_EQ(sorted.at("unreplayable").size(), 2);
  EXPECT_TRUE(ctest().out.contains("Skipped"));
}

TEST_F(TriageCommand, TakesFindingsThatAreNoTileFiles) {
  const std::string model =
      TILESMITH_SOURCE_DIR "/regressions/onnx/reshape-zero-copies-a-dimension";
  json_of({"reduce", model, "-o", "night/model", "--plant", "reshape-by-columns"}, 0);
  const auto fuzzed = json_of(
      {"fuzz", "simplify", "--plant", "negate-through", "--focus", "negate-through",
       "--empty-corpus", "--first", "--jobs", "1", "--seed", "1", "--time", "1h", "--out", "out"},
      1);
  std::filesystem::copy(path(fuzzed.at("findings").at(0).at("file")), path("night"));
  const std::string both = "reshape-by-columns,negate-through";
  EXPECT_EQ(json_of({"triage", "night", "--plant", both}, 1).at("new").size(), 2);

  std::filesystem::create_directory(path("regressions"));
  EXPECT_EQ(json_of({"triage", "night", "--promote"}, 0).at("fixed").size(), 2);
  EXPECT_TRUE(ctest().out.contains("0 tests failed out of 2"));
}

TEST_F(TriageCommand, OpensTheFirstFormatOfCampaignsAndFindings) {
  std::filesystem::copy(TILESMITH_SOURCE_DIR "/regressions/formats/campaign-1", path("old"),
                        std::filesystem::copy_options::recursive);
  json_of({"report", "old"}, 0);
  EXPECT_TRUE(read_file(path("old/report.html")).contains("Blamed on split-division"));
  const auto sorted = json_of({"triage", "old", "--plant", "split-division"}, 1);
  EXPECT_EQ(sorted.at("new").at(0).at("blame"), "split-division");
  EXPECT_EQ(json_of({"triage", "old"}, 0).at("fixed").at(0).at("blame"), "split-division");
}

TEST_F(TriageCommand, BisectionNamesTheCommitThatBrokeAFinding) {
  // In this history a build is the real program, and from the fifth commit on with a fault. The
  // third fails to build.
  write("history.sh", R"sh(set -e
git init -q project && cd project && mkdir ci && cp "$1/ci/bisect" ci
git config user.name test && git config user.email test@example.com
printf '#!/bin/sh\nmkdir -p build/bin && sh -n program && cp program build/bin/tilesmith' >ci/build
for n in 1 2 3 4 5 6 7; do
  [ $n -lt 5 ] || plant='--plant truncated-floor'
  printf '#!/bin/sh\nexec "%s" "$@" %s # %s\n' "$2" "$plant" $n >program
  [ $n != 3 ] || echo '(' >>program
  chmod +x program ci/build && git add . && git commit -qm "change $n"
done)sh");
  write("finding.tile", "output A[i<4]: i32 = i32((i - 2) // 3)\n");
  ASSERT_EQ(shell({"sh", "history.sh", TILESMITH_SOURCE_DIR, TILESMITH_BINARY}).exit, 0);

  const Finished found = shell({"project/ci/bisect", "finding.tile", "HEAD~6"});
  EXPECT_EQ(found.exit, 0) << found.err;
  EXPECT_TRUE(found.out.substr(found.out.find("is the first")).contains("change 5")) << found.out;
  EXPECT_TRUE(
      shell({"project/ci/bisect", "finding.tile", "HEAD~1"}).err.contains("an older commit"));
}

}  // namespace
}  // namespace tilesmith::cli
