#include "cli/terminal/options.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace tilesmith::cli {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

TEST(Options, DurationsHaveUnits) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("60s"), 1min);
  EXPECT_EQ(parse_duration("90"), 90s);
  EXPECT_EQ(parse_duration("10m"), 10min);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  for (const char* bad : {"", "s", "-1s", "10 m", "3d", "nan", "inf", "1e30h"}) {
    EXPECT_THROW(parse_duration(bad), InputError) << bad;
  }
}

struct OptionsTest : testing::Test {
  std::string text;
  Words variables;
  int jobs = 2;
  std::optional<uint64_t> seed;
  Duration time = 1s;
  bool first = false;
  std::string mode;
  Usage usage = {.name = "try",
                 .summary = "Tries.",
                 .example = "tilesmith try x",
                 .options = {{.names = "TEXT", .to = &text, .required = true},
                             {.names = "--var", .to = &variables},
                             {.names = "-j,--jobs", .to = &jobs, .minimum = 1},
                             {.names = "--seed", .to = &seed},
                             {.names = "--time", .to = &time},
                             {.names = "--first", .to = &first},
                             {.names = "--mode", .to = &mode, .choices = {"floor", "trunc"}}}};
};

TEST_F(OptionsTest, StoresEachKind) {
  EXPECT_FALSE(parse_options(usage, {"--var", "x=0:1", "--var=y=-1:1", "x + y", "-j", "010",
                                     "--seed", "18446744073709551615", "--time", "2m", "--first"}));
  EXPECT_EQ(text, "x + y");
  EXPECT_EQ(variables, (Words{"x=0:1", "y=-1:1"}));
  EXPECT_EQ(jobs, 10);
  EXPECT_EQ(seed, UINT64_MAX);
  EXPECT_EQ(time, 2min);
  EXPECT_TRUE(first);
}

TEST_F(OptionsTest, APositionalMayStartWithAMinus) {
  for (const char* expression : {"-x // 4", "-(x + 1)", "-3 * x", "-x"}) {
    parse_options(usage, {expression, "--var", "x=0:9"});
    EXPECT_EQ(text, expression);
    EXPECT_EQ(variables, Words{"x=0:9"});
  }
}

TEST_F(OptionsTest, RejectsBadUsage) {
  for (const Words& bad : {Words{}, Words{"a", "b"}, Words{"a", "--nope"}, Words{"a", "-j", "0"},
                           Words{"a", "-j", "2x"}, Words{"a", "--seed", "-1"},
                           Words{"a", "--time", "soon"}, Words{"a", "--mode", "round"}}) {
    EXPECT_THROW(parse_options(usage, bad), InputError) << testing::PrintToString(bad);
  }
}

TEST_F(OptionsTest, HelpHasTheExample) {
  EXPECT_TRUE(parse_options(usage, {"--help"}).value().contains("tilesmith try x"));
}

}  // namespace
}  // namespace tilesmith::cli
