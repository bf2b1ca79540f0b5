// The main target: workloads under traces, through every oracle of the CPU.
#include <fmt/core.h>

#include "arith/validate.h"
#include "fuzz/generate/case.h"
#include "fuzz/generate/walk.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/target.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "oracle/check.h"

namespace tilesmith::fuzz {
namespace {

std::string generate(Choices& choices, Context& context) {
  return to_string(generate_case(choices, context));
}

std::string mutate(std::string_view text, Choices& choices, Context& context) {
  Case tile;
  try {
    tile = parse_case(text);
    validate(tile.workload);
  } catch (const InputError&) {
    return generate(choices, context);
  }
  return to_string(mutate_case(choices, context, std::move(tile)));
}

/// The seed picks the variant, so that the text alone says how a case was run. No seed picks the
/// threads that `tilesmith check` uses.
CheckOptions options_for(const Case& tile, Context& context) {
  CheckOptions options{
      .schedule = schedule_options(context.plant),
      .lower = {.arith = context.plant.arith, .after_pass = context.plant.after_pass},
      .on_activity = context.on_phase};
  options.schedule.arith.on_rewrite =
      options.lower.arith.on_rewrite = [&](std::string_view rule, Expr, Expr) {
        context.counters.count("rule/" + std::string(rule));
      };
  const uint64_t seed = tile.seed.value_or(0);
  options.threads = 1 + static_cast<int>(((seed / 9) + 1) % 4);
  if (!context.exhaustive) {
    options.optimizations = {seed % 9 == 1 ? Optimization::Full : Optimization::Minimal};
    options.all_styles = false;
  }
  return options;
}

void count(Counters& counters, const CheckOptions& options, const Verdict& verdict,
           std::string_view text) {
  const bool full = options.optimizations.back() == Optimization::Full;
  counters.count(full ? "optimization/full" : "optimization/minimal");
  counters.count(fmt::format("threads/{}", options.threads));
  for (const std::string& oracle : verdict.oracles) counters.count("oracle/" + oracle);
  if (verdict.refusal) counters.count("refused when run/" + verdict.refusal->check);
  counters.count("elements/floats", verdict.compared.floats);
  counters.count("elements/undecided floats", verdict.compared.undecided_floats);
  counters.count("elements/integers", verdict.compared.integers);
  counters.count("elements/undecided integers", verdict.compared.undecided_integers);
  counters.count("loose bounds", std::ssize(verdict.loose_bounds));
  for (const LooseBound& bound : verdict.loose_bounds) {
    counters.show("loose bounds",
                  fmt::format("# {} has {} elements and uses {}. Its index is {}\n{}", bound.tensor,
                              bound.allocated, bound.touched, bound.index, text));
  }
}

std::optional<Failure> run(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  const CheckOptions options = options_for(tile, context);
  const Verdict verdict = check(tile, options);
  count(context.counters, options, verdict, text);
  if (!verdict.finding) return std::nullopt;
  return Failure{.kind = std::string(to_string(verdict.finding->kind)),
                 .blame = verdict.finding->blame,
                 .detail = verdict.finding->message};
}

}  // namespace

extern const FuzzTarget schedule_target = {
    .name = "schedule",
    .summary = "Workloads under blind schedules: reference, loop interpreter and native code",
    .extension = ".tile",
    .share = 200,
    .command = "check",
    .generate = generate,
    .mutate = mutate,
    .run = run,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
