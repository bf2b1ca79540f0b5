#include "fuzz/plants.h"

#include <algorithm>
#include <array>

#include "arith/rules.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

/// Each is false in a mode that it claims. The plant has the rule's name.
// clang-format off
constexpr auto false_rules = std::to_array<std::string_view>({
    "split-division [trunc]: div(x * c1 + y, c2) -> x * div(c1, c2) + div(y, c2) if c2 > 0 and mod(c1, c2) == 0",
    "drop-multiple: mod(x + c1, c2) -> mod(x, c2) if c2 > 0 and mod(c1, c2) == 0",
    "nested-division [floor]: div(div(x, c1), c2) -> div(x, c1 * c2)",
    "small-dividend [euclid]: div(x, c1) -> 0 if x < c1 and c1 > 0",
    "negate-through [floor, euclid]: div(-x, c1) -> -div(x, c1) if c1 > 0",
    "scale-min: min(x * c1, y * c1) -> min(x, y) * c1",
    "bound-of-quotient [trunc]: div(x, c1) < c2 -> x < c1 * c2 if c1 > 0",
});
// clang-format on

std::string_view rule_name(std::string_view rule) {
  return rule.substr(0, rule.find_first_of(" :"));
}

/// Changes one statement of what a pass made.
struct Corruption {
  std::string_view name;
  std::string_view pass;
  void (*corrupt)(Statement& statement);
};

void lose_last_iteration(Statement& statement) {
  auto* loop = std::get_if<For>(&statement);
  if (loop != nullptr && loop->kind == LoopKind::Unrolled) loop->extent = max(loop->extent - 1, 0);
}

void loosen_guard(Statement& statement) {
  auto* guard = std::get_if<If>(&statement);
  if (guard == nullptr) return;
  guard->condition =
      transform(guard->condition, [](Expr e) { return e.op() == Op::Lt ? le(e[0], e[1]) : e; });
}

void truncate_divisions(Statement& statement) {
  auto* store = std::get_if<Store>(&statement);
  if (store == nullptr) return;
  store->value = transform(store->value, [](Expr e) {
    return e.op() == Op::FloorDiv ? make(Op::TruncDiv, e.operands()) : e;
  });
}

void shorten_buffer(Statement& statement) {
  auto* allocate = std::get_if<Allocate>(&statement);
  if (allocate == nullptr || allocate->buffer.scope != Scope::Local) return;
  Shape& shape = allocate->buffer.shape;
  if (!shape.empty() && shape.back() > 1) --shape.back();
}

constexpr auto corruptions = std::to_array<Corruption>({
    {"short-unroll", "expand", lose_last_iteration},
    {"inclusive-guard", "expand", loosen_guard},
    {"truncated-floor", "expand", truncate_divisions},
    {"short-local-buffer", "compact", shorten_buffer},
});

/// The plant has the check's name.
std::vector<std::string> waivable_checks() {
  std::vector<Check> checks(common_checks().begin(), common_checks().end());
  for (const Schema* schema : schemas()) {
    checks.insert(checks.end(), schema->checks.begin(), schema->checks.end());
  }
  std::vector<std::string> names;
  for (const Check& check : checks) {
    if (check.guards_values && std::ranges::count(names, check.name) == 0) {
      names.emplace_back(check.name);
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> plant_names() {
  std::vector<std::string> names;
  names.reserve(false_rules.size());
  for (const std::string_view rule : false_rules) names.emplace_back(rule_name(rule));
  for (const std::string& check : waivable_checks()) names.push_back(check);
  for (const Corruption& corruption : corruptions) names.emplace_back(corruption.name);
  return names;
}

Plant find_plant(std::string_view name) {
  Plant plant{.name = std::string(name)};
  const auto* rule = std::ranges::find(false_rules, name, rule_name);
  const auto* corruption = std::ranges::find(corruptions, name, &Corruption::name);
  if (rule != false_rules.end()) {
    plant.arith.rules = RuleSet::shipped().with(*rule);
  } else if (corruption != corruptions.end()) {
    plant.after_pass = [corruption](std::string_view pass, Kernel& kernel) {
      if (pass == corruption->pass) for_each_statement(kernel.body, corruption->corrupt);
    };
  } else if (std::ranges::count(waivable_checks(), name) > 0) {
    plant.waived_checks = {plant.name};
  } else if (!name.empty()) {
    throw InputError("`" + plant.name +
                     "` is not a planted fault. `tilesmith fuzz --list-plants` names them");
  }
  return plant;
}

}  // namespace tilesmith::fuzz
