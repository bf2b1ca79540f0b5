#include "cli/tests/testing.h"
#include "ir/text/parse.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

using FuzzCommand = CommandTest;

constexpr std::string_view split_division_case = R"(
input X: i64[4, 7]
let Twice[x<4, y<7]: i64 = X[x, y] * 2
output T[x<4, y<7]: i64 = Twice[x, y] + i64(truncdiv(4 * x + (y - 3), 2))
schedule
  x, y = loops(T)
  compute_at(Twice, x)
)";

size_t statements_in(const std::string& path) {
  const Case tile = parse_case(read_file(path));
  return tile.workload.tensors.size() + tile.trace.value_or(Trace{}).size();
}

TEST_F(FuzzCommand, FindsAndMinimizesAPlantedRule) {
  const Finished fuzzed =
      tilesmith({"fuzz", "--plant", "split-division", "--empty-corpus", "--first", "--seed", "1",
                 "--jobs", "1", "--cases", "3000", "--time", "1h", "--out", "out", "--json"});
  ASSERT_EQ(fuzzed.exit, 1) << fuzzed.err;
  const auto finding = Json::parse(fuzzed.out).at("findings").at(0);
  const std::string file = finding.at("file");
  EXPECT_EQ(finding.at("blame"), "split-division");
  EXPECT_TRUE(file.starts_with("out/findings/"));
  EXPECT_LE(statements_in(path(file)), 8);
  EXPECT_TRUE(
      read_file(path(file)).contains("tilesmith check " + file + " --plant split-division"));
  EXPECT_EQ(tilesmith({"check", file, "--plant", "split-division"}).exit, 1);
  EXPECT_EQ(tilesmith({"check", file}).exit, 0);
  EXPECT_EQ(tilesmith({"replay", file, "--plant", "split-division"}).exit, 1);
}

TEST_F(FuzzCommand, RunsEveryTargetAndWritesItsReports) {
  const Finished fuzzed = tilesmith(
      {"fuzz", "--seed", "1", "--jobs", "2", "--cases", "300", "--time", "1h", "--out", "out"});
  ASSERT_EQ(fuzzed.exit, 0) << fuzzed.out << fuzzed.err;
  const auto report = Json::parse(read_file(path("out/report.json")));
  EXPECT_EQ(report.at("format"), 1);
  EXPECT_EQ(report.at("cases"), 300);
  for (const auto& target : report.at("targets"))
    EXPECT_GT(target.at("edges"), 0) << target.at("name");
  EXPECT_GT(report.at("targets").at(0).at("reach").at("primitives").at("split").at("accepted"), 0);
  EXPECT_TRUE(read_file(path("out/report.html")).contains("<td>split</td>"));
  EXPECT_TRUE(read_file(path("out/report.xml")).contains(R"(failures="0")"));
  EXPECT_FALSE(std::filesystem::is_empty(path("out/corpus/schedule")));
}

TEST_F(FuzzCommand, RunsNativelyEveryCaseThatLowers) {
  const Finished fuzzed = tilesmith({"fuzz", "schedule", "sizes", "--empty-corpus", "--seed", "1",
                                     "--jobs", "1", "--cases", "200", "--time", "1h", "--json"});
  ASSERT_EQ(fuzzed.exit, 0) << fuzzed.err;
  const auto report = Json::parse(fuzzed.out);
  for (const Json& target : report.at("targets")) {
    // The reference runs on just those that lower.
    const Json& counters = target.at("counters");
    EXPECT_EQ(counters.at("oracle/native"), counters.at("oracle/reference")) << target.at("name");
    EXPECT_TRUE(target.at("histograms").contains("cases in a batch")) << target.at("name");
  }
}

TEST_F(FuzzCommand, ReducesAGpuScheduleToTheStepsThatMatter) {
  write("conv.tile", R"(target cuda
    input X: f32[4, 6]
    input W: f32[4, 4, 3]
    output Y[f<4, x<4]: f32 = sum(c<4, r<3; X[c, x + r] * W[f, c, r]))");
  ASSERT_EQ(
      tilesmith({"reduce", "conv.tile", "-o", "small.tile", "--plant", "missing-barrier"}).exit, 0);
  const std::string small = read_file(path("small.tile"));
  const std::string steps = small.substr(small.rfind("\nschedule\n"));
  EXPECT_FALSE(steps.contains("split") || steps.contains("fuse") || steps.contains("reorder"))
      << small;
}

TEST_F(FuzzCommand, ListsPlantsThatCheckTakes) {
  write("empty.tile", "output A[]: i32 = 0");
  const auto plants = Json::parse(tilesmith({"fuzz", "--list-plants", "--json"}).out);
  EXPECT_EQ(plants.at("plants").at(0), "split-division");
  for (const std::string name : plants.at("plants")) {
    EXPECT_EQ(tilesmith({"check", "empty.tile", "--plant", name}).exit, 0) << name;
  }
}

TEST_F(FuzzCommand, EachPlantFailsTheRegressionsThatGuardAgainstItsKind) {
  const auto plants = Json::parse(tilesmith({"fuzz", "--list-plants", "--json"}).out);
  for (const auto& plant : plants.at("details")) {
    for (const std::string name : plant.at("shown_by")) {
      const std::string file = TILESMITH_SOURCE_DIR "/regressions/" + name;
      EXPECT_EQ(tilesmith({"check", file, "--plant", plant.at("name")}).exit, 1)
          << plant.at("name");
    }
  }
}

/// Starts a campaign in the background, and signals it once it has a finding and a corpus.
constexpr const char* signalled = R"sh(
set -m
"$@" >first.out 2>first.err &
until grep -qs '"groups":\[{' out/report.json && [[ -n $(ls out/corpus/schedule) ]]; do
  kill -0 $! || exit 99
  sleep 0.1
done
kill "-$SIGNAL" -- -$!
wait $!)sh";

TEST_F(FuzzCommand, ResumesAfterAKillAndWritesItsReportOnAnInterrupt) {
  const std::vector<std::string> campaign = {
      "bash",   "-c", signalled, "bash", TILESMITH_BINARY, "fuzz", "--plant", "short-unroll",
      "--time", "1h", "--jobs",  "1",    "--out",          "out"};
  environment["SIGNAL"] = "KILL";
  ASSERT_EQ(shell(campaign).exit, 137);
  const auto killed = Json::parse(read_file(path("out/report.json")));
  EXPECT_EQ(killed.at("state"), "running");

  environment["SIGNAL"] = "INT";
  std::vector<std::string> resumed = campaign;
  resumed[2].replace(resumed[2].find("until"), 5,
                     R"(until grep -qs '"resumptions":1' out/report.json &&)");
  ASSERT_EQ(shell(resumed).exit, 1) << read_file(path("first.err"));
  const auto report = Json::parse(read_file(path("out/report.json")));
  EXPECT_EQ(report.at("state"), "interrupted");
  EXPECT_EQ(report.at("seed"), killed.at("seed"));
  EXPECT_GE(report.at("cases"), killed.at("cases"));
  EXPECT_EQ(report.at("findings").at(0), killed.at("findings").at(0));
  EXPECT_TRUE(read_file(path("out/report.html")).contains("Resumed 1 time"));
  EXPECT_FALSE(read_file(path("first.err")).contains('\x1b'));
}

TEST_F(FuzzCommand, AWorkerThatDiesIsAFindingAndIsReplaced) {
  const Finished fuzzed = shell({"bash", "-c", R"sh(
"$@" &
until (($(ls out/corpus/schedule | wc -l) > 8)); do kill -0 $! || exit 99; sleep 0.05; done
kill -SEGV $(cat /proc/$!/task/*/children)
wait $!)sh",
                                 "bash", TILESMITH_BINARY, "fuzz", "schedule", "--cases", "400",
                                 "--time", "1h", "--jobs", "1", "--out", "out", "--json"});
  ASSERT_EQ(fuzzed.exit, 1) << fuzzed.err;
  const auto report = Json::parse(fuzzed.out);
  EXPECT_EQ(report.at("cases"), 399);
  EXPECT_GT(report.at("targets").at(0).at("counters").value("taken over", 0), 0);
  EXPECT_EQ(report.at("findings").at(0).at("kind"), "crash");
  EXPECT_EQ(report.at("findings").at(0).at("flaky"), true);
  const auto sorted = Json::parse(tilesmith({"triage", ".", "--json"}).out);
  EXPECT_EQ(sorted.at("flaky").size(), 1);
  EXPECT_EQ(sorted.at("fixed").size(), 0);
}

TEST_F(FuzzCommand, MergesCorporaAndMinimizesOneInPlace) {
  const std::string copy = "input A: f32[4]\noutput B[i<4]: f32 = A[i]\n# ";
  write("monday/schedule/copy.tile", copy + "1");
  write("monday/schedule/twin.tile", copy + "2");
  write("monday/schedule/triplet.tile", copy + "3");
  write("tuesday/schedule/division.tile", split_division_case);
  const auto count = [&](const char* folder) {
    return std::ranges::distance(std::filesystem::directory_iterator(path(folder)));
  };
  ASSERT_EQ(tilesmith({"corpus", "monday", "tuesday", "-o", "both"}).exit, 0);
  EXPECT_EQ(count("monday/schedule"), 3);
  EXPECT_EQ(count("both/schedule"), 2);
  write("both/schedule/0.tile", copy + "3");
  write("both/schedule/twin.tile", copy + "2");
  const Finished in_place = tilesmith({"corpus", "both", "-o", "both"});
  EXPECT_EQ(in_place.exit, 0);
  EXPECT_TRUE(in_place.err.contains("twin.tile adds no coverage, but stays")) << in_place.err;
  EXPECT_EQ(count("both/schedule"), 3);
}

TEST_F(FuzzCommand, NamesTheCauseOfBadUsage) {
  write("newer/format", "tilesmith campaign 2\n");
  write("tuned/report.json", "{}");
  const std::vector<std::pair<std::vector<std::string>, std::string>> usages = {
      {{"fuzz", "nonsense"}, "not a fuzz target"},
      {{"fuzz", "--plant", "nonsense"}, "not a planted fault"},
      {{"fuzz", "--focus", "nonsense"}, "neither a primitive nor a rule"},
      {{"fuzz", "--out", "newer"}, "format"},
      {{"fuzz", "--out", "tuned"}, "tuned/report.json"},
      {{"replay", "absent.tile"}, "absent.tile"},
      {{"triage", "absent"}, "absent"},
      {{"triage", "newer"}, "format"},
      {{"triage", ".", "--promote"}, "--regressions"},
      {{"report", "."}, "no report.json"},
      {{"corpus", ".", "-o", "merged"}, "no corpus"}};
  for (const auto& [arguments, cause] : usages) {
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, 2);
    EXPECT_TRUE(finished.err.contains(cause)) << finished.err;
  }
}

TEST_F(FuzzCommand, ReduceKeepsTheBlame) {
  write("large.tile", split_division_case);
  const Finished reduced = tilesmith(
      {"reduce", "large.tile", "-o", "small.tile", "--plant", "split-division", "--json"});
  ASSERT_EQ(reduced.exit, 0) << reduced.err;
  EXPECT_EQ(Json::parse(reduced.out).at("blame"), "split-division");
  EXPECT_EQ(statements_in(path("small.tile")), 1);
  EXPECT_EQ(tilesmith({"check", "small.tile", "--plant", "split-division"}).exit, 1);
}

TEST_F(FuzzCommand, ReduceWritesNothingForACaseThatPassesOrIsInvalid) {
  write("passes.tile", split_division_case);
  write("invalid.tile", "input A: f32[2]\noutput B[i<3]: f32 = A[i]");
  const Finished passes = tilesmith({"reduce", "passes.tile", "-o", "small.tile"});
  const Finished invalid = tilesmith({"reduce", "invalid.tile", "-o", "small.tile"});
  EXPECT_EQ(passes.exit, 2);
  EXPECT_TRUE(passes.err.contains("it passes")) << passes.err;
  EXPECT_EQ(invalid.exit, 2);
  EXPECT_TRUE(invalid.err.contains("invalid.tile:2:")) << invalid.err;
  EXPECT_FALSE(std::filesystem::exists(path("small.tile")));
}

}  // namespace
}  // namespace tilesmith::cli
