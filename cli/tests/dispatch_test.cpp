#include "cli/dispatch.h"

#include "cli/tests/testing.h"
#include "support/error.h"
#include "support/process/shell.h"

namespace tilesmith::cli {
namespace {

struct DispatchTest : CommandTest {
  static Finished dispatched(const std::function<Outcome(const Console&)>& run,
                             const std::vector<std::string>& arguments) {
    std::string file;
    const Command command = {.usage = {.name = "try", .options = {{"FILE", &file}}}, .run = run};
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const Exit exit = dispatch({command}, arguments);
    return {static_cast<int>(exit), testing::internal::GetCapturedStdout(),
            testing::internal::GetCapturedStderr()};
  }
};

TEST_F(DispatchTest, JsonReplacesTheText) {
  const auto run = [](const Console& console) {
    console.print("a finding");
    return Outcome{Exit::Finding, {{"cases", 3}, {"files", Json::array_t{"a\"\xff", 0.5}}}};
  };
  EXPECT_EQ(dispatched(run, {"try"}).out, "a finding\n");
  const Finished json = dispatched(run, {"try", "--json"});
  EXPECT_EQ(json.exit, 1);
  EXPECT_EQ(json.out, "{\"cases\":3,\"files\":[\"a\\\"\uFFFD\",0.5]}\n");
}

TEST_F(DispatchTest, EachKindOfErrorHasItsExitCode) {
  const Finished bad =
      dispatched([](auto&) -> Outcome { throw InputError("no good"); }, {"try", "--json"});
  EXPECT_EQ(bad.exit, 2);
  EXPECT_EQ(bad.out, "{\"error\":\"no good\",\"exit\":2}\n");
  EXPECT_EQ(bad.err, "error: no good\n");
  EXPECT_EQ(dispatched([](auto&) -> Outcome { throw MissingDependency("z"); }, {"try"}).exit, 3);
}

TEST_F(DispatchTest, AnInternalErrorSavesItsInput) {
  write("it's.tile", "input A: f32[1]");
  const Finished failed =
      dispatched([](auto&) -> Outcome { internal_error("broken"); }, {"try", path("it's.tile")});
  EXPECT_EQ(failed.exit, 70);
  const size_t start = failed.err.find('/');
  const std::string folder = failed.err.substr(start, failed.err.find("/reproduce.sh") - start);
  ASSERT_TRUE(folder.contains("tilesmith-error-")) << failed.err;
  EXPECT_EQ(read_file(folder + "/it's.tile"), "input A: f32[1]");
  EXPECT_TRUE(read_file(folder + "/reproduce.sh").contains(shell_word(folder + "/it's.tile")));
  std::filesystem::remove_all(folder);
}

TEST_F(DispatchTest, UsageErrorsExitWithTwo) {
  EXPECT_EQ(tilesmith({}).exit, 2);
  const Finished unknown = tilesmith({"frobnicate", "--json"});
  EXPECT_EQ(unknown.exit, 2);
  EXPECT_TRUE(unknown.out.starts_with("{\"error\":\"`frobnicate` is not a command"));
}

TEST_F(DispatchTest, EveryCommandHasHelpWithAnExample) {
  const Finished overview = tilesmith({"--help"});
  EXPECT_EQ(overview.exit, 0);
  for (const Command& command : commands()) {
    const std::string& name = command.usage.name;
    EXPECT_TRUE(overview.out.contains("  " + name + " "));
    const Finished help = tilesmith({name, "--help"});
    EXPECT_EQ(help.exit, 0);
    EXPECT_TRUE(help.out.contains("Example:\n  tilesmith " + name)) << help.out;
  }
}

}  // namespace
}  // namespace tilesmith::cli
