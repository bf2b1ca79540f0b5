// The one file that includes RapidCheck, whose headers are slow to compile.
#include "properties/property.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <filesystem>

#include "fuzz/findings/commit.h"
#include "fuzz/findings/stored.h"
#include "fuzz/isolate.h"
#include "fuzz/reduce/minimize.h"
#include "support/files/writing.h"

namespace tilesmith::properties {
namespace {

using Tape = std::vector<uint64_t>;

uint64_t number_from_environment(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

/// Choice 0 is always the simplest, and is what a tape gives once it has run out.
rc::Seq<Tape> simpler_tapes(const Tape& tape) {
  constexpr size_t parts = 8;
  std::vector<Tape> tapes;
  for (size_t kept = 0; kept < tape.size(); kept += (tape.size() - kept + 1) / 2) {
    tapes.emplace_back(tape.begin(), tape.begin() + static_cast<ptrdiff_t>(kept));
  }
  for (size_t part = 0; part < parts; ++part) {
    Tape zeroed = tape;
    for (size_t i = part * tape.size() / parts; i < (part + 1) * tape.size() / parts; ++i) {
      zeroed[i] = 0;
    }
    if (zeroed != tape) tapes.push_back(std::move(zeroed));
  }
  return rc::seq::fromContainer(std::move(tapes));
}

rc::Gen<Tape> tapes() {
  return [](rc::Random random, int /*size*/) {
    Tape tape(8192);
    for (uint64_t& choice : tape) choice = random.next();
    return rc::shrinkable::shrinkRecur(std::move(tape), simpler_tapes);
  };
}

/// The simplest generated case that RapidCheck could make fail.
std::optional<std::string> counterexample(const fuzz::FuzzTarget& target, int cases) {
  rc::detail::TestParams parameters;
  parameters.seed = seed();
  parameters.maxSuccess = cases * scale();
  rc::detail::TestListenerAdapter silent;
  std::optional<std::string> last_to_fail;
  const auto holds = [&] {
    Choices choices(*tapes());
    Context context;
    const std::string text = target.generate(choices, context);
    if (!run_case(target, text, context)) return true;
    last_to_fail = text;
    return false;
  };
  const std::unordered_map<std::string, rc::detail::Reproduce> no_replays;
  const auto result =
      rc::detail::checkTestable(holds, rc::detail::TestMetadata{}, parameters, silent, no_replays);
  if (!last_to_fail && !result.is<rc::detail::SuccessResult>()) {
    rc::detail::printResultMessage(result, std::cerr);
    ADD_FAILURE() << "the generator failed, under TILESMITH_SEED=" << seed();
  }
  return last_to_fail;
}

void report(const fuzz::FuzzTarget& target, const std::string& text) {
  const auto deadline = Clock::now() + std::chrono::minutes(1);
  const fuzz::Minimized found =
      minimize(target, text, {}, [&] {
        return Clock::now() < deadline;
      }).value_or(fuzz::Minimized{text, {"flaky", "nothing", "it passes when run alone"}, true});

  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = fmt::format("{}.{}", test.test_suite_name(), test.name());
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string file =
      program.parent_path() / "failures" / (name + std::string(target.extension));
  const std::string command = fmt::format("{} --gtest_filter={}", program.string(), name);
  const std::string replay = fmt::format("TILESMITH_CASE={} {}", file, command);
  const std::string contents = fuzz::finding_text({&target, found.text,
                                                   fuzz::Record{.failure = found.failure,
                                                                .commit = fuzz::built_commit(),
                                                                .flaky = found.flaky,
                                                                .replay = replay}});
  write_file(file, contents, fuzz::has_record);
  ADD_FAILURE() << fmt::format("{}\nSaved as {}\nSeed {}: TILESMITH_SEED={} {}", contents, file,
                               seed(), seed(), command);
}

}  // namespace

uint64_t seed() {
  return number_from_environment("TILESMITH_SEED", 1);
}

int scale() {
  return static_cast<int>(number_from_environment("TILESMITH_SCALE", 1));
}

void expect_holds(const fuzz::FuzzTarget& target, int cases) {
  if (const char* file = std::getenv("TILESMITH_CASE")) {
    const std::optional<Failure> failure =
        run_isolated(target, fuzz::load_case(file, &target).text, {});
    EXPECT_FALSE(failure) << failure->signature() << '\n' << failure->detail;
  } else if (const std::optional<std::string> text = counterexample(target, cases)) {
    report(target, *text);
  }
}

void expect_holds_on_tiles(std::optional<Failure> (*run)(std::string_view, Context&), int cases,
                           std::string_view generator) {
  fuzz::FuzzTarget target = fuzz::find_fuzz_target(generator);
  target.run = run;
  expect_holds(target, cases);
}

}  // namespace tilesmith::properties
