// Whatever the compiler accepts keeps the workload's values.
#include <gtest/gtest.h>

#include "ir/text/parse.h"
#include "oracle/check/answers.h"
#include "oracle/check/check.h"
#include "oracle/interpret/interpreter.h"
#include "properties/property.h"
#include "properties/scheduled.h"

namespace tilesmith::properties {
namespace {

/// Holds each kernel that it is shown to the reference, and remembers the first that is wrong.
class KernelJudge {
 public:
  explicit KernelJudge(const Case& tile)
      : inputs_(inputs_for(tile, seeded_style(tile))), answers_(tile.workload, inputs_) {}

  void judge(std::string_view maker, const Kernel& kernel) {
    if (failure) return;
    // Before they are compacted, the copies of a GPU's threads can be too many to follow.
    const auto execution = oracle::interpret(kernel, inputs_, int64_t{1} << 28, seed());
    if (const auto fault = execution ? answers_.judge(*execution) : std::nullopt) {
      failure = Failure{std::string(to_string(fault->kind)), std::string(maker), fault->message};
    }
  }

  std::optional<Failure> failure;

 private:
  Arrays inputs_;
  oracle::Answers answers_;
};

std::optional<Failure> each_step_keeps_values(std::string_view text, Context& /*context*/) {
  const Case tile = parse_case(text);
  KernelJudge judge(tile);
  const Trace trace = schedule_of(tile).trace();
  Schedule schedule(tile.workload, {.target = tile.target, .verify = true});
  for (const Step& step : trace) {
    schedule = schedule.apply(step).value();
    judge.judge(step.primitive, expand(schedule.program()));
  }
  return judge.failure;
}

std::optional<Failure> each_pass_keeps_values(std::string_view text, Context& /*context*/) {
  const Case tile = parse_case(text);
  KernelJudge judge(tile);
  const auto after_pass = [&](std::string_view pass, Kernel& kernel) { judge.judge(pass, kernel); };
  const auto kernel =
      lower(schedule_of(tile).program(), {.verify = true, .after_pass = after_pass});
  return kernel ? judge.failure : std::nullopt;
}

std::optional<Failure> default_schedule_builds(std::string_view text, Context& /*context*/) {
  Case tile = parse_case(text);
  tile.trace.reset();
  tile.expectations = {{.what = Expectation::Same{}}};
  tile.target.limits.f64 = true;
  CheckOptions options{.optimizations = {Optimization::Minimal}, .all_styles = false};
  if (tile.target.is_gpu()) options.optimizations.clear();
  const auto finding = check(tile, options).finding;
  if (!finding) return std::nullopt;
  return Failure{std::string(to_string(finding->kind)), finding->blame, finding->message};
}

TEST(Values, AreKeptByEachStep) {
  expect_holds_on_tiles(each_step_keeps_values, 400);
}

TEST(Values, AreKeptByEachPass) {
  expect_holds_on_tiles(each_pass_keeps_values, 400);
}

TEST(Values, AreKeptByNativeCode) {
  expect_holds(fuzz::find_fuzz_target("schedule"), 400);
}

TEST(Values, AreKeptByTheDefaultScheduleWhichAlwaysBuilds) {
  expect_holds_on_tiles(default_schedule_builds, 300);
}

TEST(GpuValues, AreKeptByEachStep) {
  expect_holds_on_tiles(each_step_keeps_values, 60, "gpu");
}

TEST(GpuValues, AreKeptByEachPassOnTiledSchedules) {
  expect_holds_on_tiles(each_pass_keeps_values, 150, "gpu");
}

TEST(GpuValues, AreKeptByEachPassOnBlindSchedules) {
  expect_holds_on_tiles(each_pass_keeps_values, 150, "gpu-blind");
}

TEST(GpuValues, AreKeptByTheDefaultScheduleWhichAlwaysBuilds) {
  expect_holds_on_tiles(default_schedule_builds, 300, "gpu-blind");
}

TEST(GpuValues, AreKeptByGeneratedCode) {
  expect_holds(fuzz::find_fuzz_target("gpu"), 12);
}

}  // namespace
}  // namespace tilesmith::properties
