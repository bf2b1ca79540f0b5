// Whether refusals are needed. A case ends in a step that a legality check refuses. The check is
// waived, and the oracles say whether any harm comes of it. Each case is counted as
// `forced/CHECK/OUTCOME`.

#include <fmt/core.h>

#include "fuzz/generate/walk.h"
#include "fuzz/generate/workload.h"
#include "fuzz/plants/catalog.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/target.h"
#include "fuzz/targets/afresh.h"
#include "fuzz/tiles.h"
#include "graph/dependencies.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/equivalence/equivalence.h"

namespace tilesmith::fuzz {
namespace {

/// The other checks refuse steps that could not be carried out at all.
bool can_be_waived(std::string_view check) {
  const auto found = std::ranges::find(planted_faults(), check, &PlantedFault::name);
  return found != planted_faults().end() && std::holds_alternative<WaivedCheck>(found->door);
}

std::string generate_refused(Choices& choices, Context& context) {
  Case tile = {.target = choices.chance(1, 3) ? parse_target("cuda") : Target(),
               .seed = choices.below(100'000),
               // Nothing that is done to a dead tensor does harm.
               .workload = without_dead_tensors(generate_workload(choices)),
               .expectations = {{.what = Expectation::Safe{}}}};
  std::map<std::string, Trace> refused;
  Walk walk(choices, context, tile);
  walk.on_refusal = [&](const Schedule& schedule, const Step* step, const Refusal& refusal) {
    if (!can_be_waived(refusal.check)) return;
    Trace& trace = refused[refusal.check] = schedule.trace();
    if (step != nullptr) trace.push_back(*step);
  };
  walk.wander(choices.between(4, 16));
  const auto rarest = std::ranges::min_element(refused, {}, [&](const auto& each) {
    return context.counters["forced/" + each.first + "/needed"];
  });
  tile.trace = refused.empty() ? walk.trace() : rarest->second;
  return to_string(tile);
}

/// `needless` only if the interpreter finds nothing on any style of inputs, and the fingerprints
/// are right.
std::string_view outcome_of_forcing(const Case& tile, CheckOptions options,
                                    const std::string& check_name) {
  options.schedule.waived_checks.insert(check_name);
  oracle::Compilation forced = oracle::compile_case(tile, options);
  // Several checks may object to one step.
  while (forced.refusal && can_be_waived(forced.refusal->check) &&
         options.schedule.waived_checks.insert(forced.refusal->check).second)
    forced = oracle::compile_case(tile, options);
  if (forced.refusal) return "undecided";
  options.blames = false;
  options.all_styles = true;
  if (forced.error || check(tile, options).finding) return "needed";
  const oracle::Equivalence found = oracle::verify_kernel(
      tile, *forced.kernel,
      {.seconds_for_a_witness = 0.1, .most_steps = 1 << 24, .most_words = 1 << 24});
  return found.holds() ? "needless" : found.evidence ? "needed" : "undecided";
}

std::optional<Failure> run_refused(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  CheckOptions options = options_for(context, {});
  options.optimizations.clear();
  const Verdict verdict = check(tile, options);
  if (verdict.refusal && !verdict.finding && can_be_waived(verdict.refusal->check)) {
    const std::string& name = verdict.refusal->check;
    const std::string counter =
        fmt::format("forced/{}/{}", name, outcome_of_forcing(tile, options, name));
    context.counters.count(counter);
    if (counter.ends_with("needless")) context.counters.show(counter, std::string(text));
  }
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget refusal_target = {
    .name = "refusal",
    .summary = "Refused steps, forced: counts for each check how often no harm comes of it",
    .extension = ".tile",
    .share = 10,
    .command = "check",
    .generate = generate_refused,
    .mutate = start_afresh<generate_refused>,
    .run = run_refused,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
