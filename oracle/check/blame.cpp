#include "oracle/check/blame.h"

#include <algorithm>
#include <utility>

#include "arith/rules/rules.h"
#include "ir/text/print.h"
#include "oracle/smt/prove.h"

namespace tilesmith::oracle {
namespace {

template <class Before, class After>
Finding blamed_on(std::string_view culprit, const Fault& fault, const Before& before,
                  const After& after) {
  return {.kind = fault.kind,
          .blame = std::string(culprit),
          .message = fault.message,
          .before = to_string(before),
          .after = to_string(after)};
}

const RuleSet& rules_of(const ArithOptions& options) {
  return options.rules ? *options.rules : RuleSet::shipped();
}

/// In the order in which each first fires.
std::vector<const Rule*> fired_rules(const Case& tile, CheckOptions options) {
  std::vector<const Rule*> fired;
  for (ArithOptions* arith : {&options.schedule.arith, &options.lower.arith}) {
    arith->on_rewrite = [&fired, &rules = rules_of(*arith)](std::string_view name, Expr, Expr) {
      const auto same = [&](const Rule* rule) { return rule->name == name; };
      const Rule* rule = rules.find(name);
      if (rule != nullptr && std::ranges::none_of(fired, same)) fired.push_back(rule);
    };
  }
  compile_case(tile, options);
  return fired;
}

bool is_proved(const Rule& rule) {
  smt::Solver solver;
  return std::ranges::all_of(smt::prove(solver, rule, rule.modes), [](const smt::ModeResult& mode) {
    return mode.answer == smt::Answer::Proved;
  });
}

}  // namespace

std::optional<Finding> first_culprit(const Case& tile, const Compilation& compilation,
                                     const Judge& judge) {
  // If the scheduled program is right, no step is to blame for what the finished kernel does.
  const std::vector<PassOutput>& passes = compilation.passes;
  const std::optional<Fault> expanded = judge(passes.front().kernel);
  if (!expanded) {
    for (size_t i = 1; i < passes.size(); ++i) {
      if (auto fault = judge(passes[i].kernel))
        return blamed_on(passes[i].pass, *fault, passes[i - 1].kernel, passes[i].kernel);
    }
    return std::nullopt;
  }

  const Trace& trace = compilation.schedule->trace();
  Schedule schedule(tile.workload, compilation.schedule->options());
  const auto judge_schedule = [&] {
    return judge(expand(schedule.program(), schedule.options().arith));
  };
  if (auto fault = judge_schedule())
    return blamed_on("expand", *fault, schedule.program(),
                     expand(schedule.program(), schedule.options().arith));

  for (size_t index = 0; index < trace.size(); ++index) {
    Refusable<Schedule> next = schedule.apply(trace[index]);
    invariant(next.has_value(), "a step that was accepted is refused when it is replayed");
    const Schedule before = std::exchange(schedule, *std::move(next));
    if (auto fault = judge_schedule()) {
      Finding finding =
          blamed_on(trace[index].primitive, *fault, before.program(), schedule.program());
      // The steps of a default schedule are not in the file.
      if (tile.trace) {
        finding.step = index;
        finding.position = (*tile.trace)[index].position;
      }
      return finding;
    }
  }
  return blamed_on(passes.front().pass, *expanded, schedule.program(), passes.front().kernel);
}

std::optional<Finding> last_culprit(const Case& tile, const Compilation& compilation,
                                    const Judge& judge) {
  const std::vector<PassOutput>& passes = compilation.passes;
  std::optional<Fault> fault = judge(passes.back().kernel);
  for (size_t i = passes.size() - 1; fault && i > 0; --i) {
    const std::optional<Fault> earlier = judge(passes[i - 1].kernel);
    if (!earlier) return blamed_on(passes[i].pass, *fault, passes[i - 1].kernel, passes[i].kernel);
    fault = earlier;
  }
  return first_culprit(tile, compilation, judge);
}

std::optional<std::string> guilty_rule(const Case& tile, const CheckOptions& options,
                                       const std::function<bool(const CheckOptions&)>& fails) {
  for (const Rule* rule : fired_rules(tile, options)) {
    const bool is_suspected = rule->name == options.suspected_rule;
    if (!is_suspected && !options.suspected_rule.empty()) continue;
    CheckOptions without = options;
    for (ArithOptions* arith : {&without.schedule.arith, &without.lower.arith}) {
      const RuleSet& rules = rules_of(*arith);
      if (rules.find(rule->name) != nullptr) arith->rules = rules.without(rule->name);
    }
    // A true rule may only have cleared the way for the fault.
    if (!fails(without) && (is_suspected || !is_proved(*rule))) return rule->name;
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
