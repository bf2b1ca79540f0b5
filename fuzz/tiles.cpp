#include "fuzz/tiles.h"

#include <fmt/core.h>

#include <algorithm>

#include "arith/rules/rules.h"
#include "arith/validate.h"
#include "fuzz/generate/walk.h"
#include "fuzz/rule_counts.h"
#include "ir/text/parse.h"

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

Cpu cpu_numbered(uint64_t number) {
  constexpr uint64_t one_in = 4;
  Cpu cpu = native_cpu();
  if (number % one_in == one_in - 1) {
    const std::vector<std::string> names = cpu_names();
    const Cpu lower = cpu_named(names[number / one_in % names.size()]);
    const auto is_here = [](const std::string& feature) { return native_cpu().has(feature); };
    if (lower.architecture == host_architecture && std::ranges::all_of(lower.features, is_here))
      cpu = lower;
  }
  // In a tiny cache, small workloads get the schedules of large ones.
  if (number % 3 == 2) cpu.cache_bytes = int64_t{64} << (number / 3 % 10);
  cpu.cores = 1 << (number / 5 % 4);
  return cpu;
}

CheckOptions options_for(Context& context, const Variant& picked) {
  const Variant& variant = use_variant(context, picked);
  CheckOptions options{
      .schedule = schedule_options(context.plant, {}),
      .lower = {.arith = context.plant.arith, .after_pass = context.plant.after_pass},
      .after_printing = context.plant.after_printing,
      .threads = variant.threads,
      .cpu = variant.cpu,
      .runner = runner_of(context),
      .all_styles = context.exhaustive,
      // Well within the time after which a campaign takes silence for a hang.
      .oclgrind_limit = 0x1p24,
      .on_activity = context.on_phase,
      .on_device = context.on_device};
  if (variant.optimization == Optimization::Full) std::ranges::reverse(options.optimizations);
  if (!context.exhaustive) options.optimizations.resize(1);

  // What the interpreters can blame, they find with no code.
  const std::string& sought = context.blame_sought;
  if (!sought.empty() && sought != "codegen" && sought != "compiler") options.optimizations.clear();
  const RuleSet& rules = context.plant.rules();
  if (rules.find(sought) != nullptr) options.suspected_rule = sought;
  options.schedule.arith.on_rewrite =
      options.lower.arith.on_rewrite = [&](std::string_view rule, Expr before, Expr after) {
        count_firing(context.counters, *rules.find(rule), before, after);
      };
  return options;
}

void count(Counters& counters, const Verdict& verdict, std::string_view text) {
  for (const std::string& oracle : verdict.oracles) counters.count("oracle/" + oracle);
  for (const auto& [oracle, reason] : verdict.skipped) {
    counters.count("skipped/" + oracle);
    counters.show("skipped/" + oracle, reason);
  }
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

std::optional<Failure> failure_of(const Verdict& verdict, const Context& context) {
  if (!verdict.finding) {
    const std::string& device = context.device;
    if (device.empty() || verdict.refusal || std::ranges::count(verdict.oracles, device) > 0)
      return std::nullopt;
    const auto skipped = std::ranges::find(verdict.skipped, device, &SkippedOracle::oracle);
    throw MissingDependency(
        fmt::format("it was found on `{}`, which did not run here{}", device,
                    skipped == verdict.skipped.end() ? "" : ": " + skipped->reason));
  }
  const Finding& finding = *verdict.finding;
  Failure failure = {.kind = std::string(to_string(finding.kind)),
                     .blame = finding.blame,
                     .detail = finding.message,
                     .oracle = finding.oracle,
                     .device = finding.device,
                     .variant = context.variant,
                     .before = finding.before,
                     .after = finding.after};
  if (finding.optimization) failure.variant.optimization = finding.optimization;
  return failure;
}

}  // namespace tilesmith::fuzz
