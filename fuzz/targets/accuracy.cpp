// What Tilesmith owes beyond the language, where it picks the schedule or the form: long sums that
// keep their terms, and Winograd forms that spoil no output.

#include "arith/validate.h"
#include "autoschedule/long_sums.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/tuned.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/afresh.h"
#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/check_forms.h"
#include "oracle/check/compilation.h"

namespace tilesmith::fuzz {
namespace {

/// The loop interpreter and the simulator follow sums of up to so many terms in all.
constexpr int64_t few_iterations = int64_t{1} << 18;

std::string generate_sum(Choices& choices, Context& /*context*/) {
  return to_string(Case{.target = choices.chance(1, 3) ? draw_gpu_target(choices) : Target(),
                        .seed = choices.below(100'000),
                        .workload = long_sum(choices),
                        .expectations = {{.what = Expectation::Safe{}}}});
}

std::string generate_convolution(Choices& choices, Context& /*context*/) {
  return to_string(Case{.seed = choices.below(100'000), .workload = padded_convolution(choices)});
}

/// Few inputs show the worst that a deep sum can do, so its depth is counted as well. A planted
/// fault is left to the values, whose judge it is there to try.
std::optional<Finding> too_deep(const Case& tile, const CheckOptions& options) {
  const std::optional<Schedule> schedule = oracle::compile_case(tile, options).schedule;
  const auto shallow =
      schedule ? LongSums(tile.workload).check(schedule->indexed()) : Refusable<void>();
  if (shallow) return std::nullopt;
  return Finding{
      .kind = Finding::Kind::Inaccurate, .blame = "schedule", .message = shallow.error().reason};
}

/// With no schedule of its own, a case gets the default or one of the tuner's, by its seed.
std::optional<Failure> run_sum(std::string_view text, Context& context) {
  Case tile = parse_case(text);
  validate(tile.workload);
  const uint64_t seed = tile.seed.value_or(0);
  CheckOptions options = options_for(
      context, {.cpu = cpu_numbered(seed / 2), .optimization = Optimization::Full, .threads = 2});
  options.iteration_limit = few_iterations;
  options.is_tuned = !tile.trace;
  if (options.is_tuned && seed % 2 == 1) tile.trace = draw_trace(tile);
  if (tile.target.is_gpu() && !context.exhaustive) options.optimizations.clear();
  Verdict verdict = check(tile, options);
  if (options.is_tuned && !verdict.finding && options.schedule.waived_checks.empty())
    verdict.finding = too_deep(tile, options);
  count(context.counters, verdict);
  return failure_of(verdict, context);
}

std::optional<Failure> run_forms(std::string_view text, Context& context) {
  const CheckOptions options = options_for(context, {.optimization = Optimization::Minimal});
  const Verdict verdict = check_forms(parse_case(text), options, context.plant.after_guard);
  count(context.counters, verdict);
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget long_sum_target = {
    .name = "long-sum",
    .summary = "Sums of up to millions of terms, under default and tuned schedules, against f64",
    .extension = ".tile",
    .share = 8,
    .generate = generate_sum,
    .mutate = start_afresh<generate_sum>,
    .run = run_sum,
    .reduce = reduce_tile,
};

extern const FuzzTarget forms_target = {
    .name = "forms",
    .summary =
        "Convolutions in Winograd form: near the plain one, wherever the guard lets them run",
    .extension = ".tile",
    .share = 3,
    .command = "check --forms",
    .generate = generate_convolution,
    .mutate = start_afresh<generate_convolution>,
    .run = run_forms,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
