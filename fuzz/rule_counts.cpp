#include "fuzz/rule_counts.h"

#include <fmt/core.h>

#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

std::string counter_for(const std::string& rule, std::optional<DivisionMode> mode) {
  return mode ? fmt::format("rule in {}/{}", to_string(*mode), rule) : "rule/" + rule;
}

/// That of the outermost division that the rewrite did away with. Those in wildcards survive it.
std::optional<DivisionMode> mode_rewritten(Expr before, Expr after) {
  if (is_integer_division(before.op())) return mode_of(before.op());
  std::optional<DivisionMode> mode;
  for_each_node(before, [&](Expr e) {
    if (is_integer_division(e.op()) && !contains(after, e)) mode = mode_of(e.op());
  });
  return mode;
}

}  // namespace

void count_firing(Counters& counters, const Rule& rule, Expr before, Expr after) {
  counters.count(counter_for(rule.name, {}));
  if (const auto mode = rule.depends_on_mode() ? mode_rewritten(before, after) : std::nullopt)
    counters.count(counter_for(rule.name, mode));
}

int64_t firings(const Counters& counters, const std::string& rule,
                std::optional<DivisionMode> mode) {
  return counters[counter_for(rule, mode)];
}

}  // namespace tilesmith::fuzz
