#include "fuzz/targets/tiles.h"

#include <fmt/core.h>

#include "arith/validate.h"
#include "fuzz/generate/walk.h"
#include "ir/parse.h"

namespace tilesmith::fuzz {

std::optional<Case> valid_case_in(std::string_view text) {
  try {
    Case tile = parse_case(text);
    validate(tile.workload);
    return tile;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

CheckOptions options_for(Context& context) {
  CheckOptions options{
      .schedule = schedule_options(context.plant, {}),
      .lower = {.arith = context.plant.arith, .after_pass = context.plant.after_pass},
      .runner = runner_of(context),
      .all_styles = context.exhaustive,
      // Well within the time after which a campaign takes silence for a hang.
      .oclgrind_limit = 0x1p24,
      .on_activity = context.on_phase};
  options.schedule.arith.on_rewrite =
      options.lower.arith.on_rewrite = [&](std::string_view rule, Expr, Expr) {
        context.counters.count("rule/" + std::string(rule));
      };
  return options;
}

void count(Counters& counters, const Verdict& verdict, std::string_view text) {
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

std::optional<Failure> failure_of(const Verdict& verdict) {
  if (!verdict.finding) return std::nullopt;
  return Failure{.kind = std::string(to_string(verdict.finding->kind)),
                 .blame = verdict.finding->blame,
                 .detail = verdict.finding->message};
}

}  // namespace tilesmith::fuzz
