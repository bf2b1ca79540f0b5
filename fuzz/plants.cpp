#include "fuzz/plants.h"

#include <algorithm>
#include <array>
#include <map>

#include "arith/rules.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/lower.h"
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
  bool needs_gpu = false;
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

bool is_barrier(const Statement& statement) {
  return std::holds_alternative<Barrier>(statement);
}

/// The first in each block that follows a statement, and so protects what that wrote.
void drop_barrier(Statement& statement) {
  for (Block* block : blocks_of(statement)) {
    const auto found =
        block->empty() ? block->end() : std::find_if(block->begin() + 1, block->end(), is_barrier);
    if (found != block->end()) block->erase(found);
  }
}

void drop_barrier_between_iterations(Statement& statement) {
  auto* loop = std::get_if<For>(&statement);
  if (loop != nullptr && !loop->body.empty() && is_barrier(loop->body.front()))
    loop->body.erase(loop->body.begin());
}

void guard_barriers(Statement& statement) {
  auto* launch = std::get_if<Launch>(&statement);
  if (launch == nullptr) return;
  const auto& [index, extent] = launch->grid[LoopKind::ThreadX];
  replace_statements(launch->body, [&](Statement inner) {
    if (is_barrier(inner)) inner = If{lt(index, (extent + 1) / 2), block_of(Barrier{}), {}};
    return block_of(std::move(inner));
  });
}

void shorten_shuffles(Statement& statement) {
  auto* store = std::get_if<Store>(&statement);
  if (store != nullptr && store->shuffle == warp_size / 2) store->shuffle /= 2;
}

constexpr auto corruptions = std::to_array<Corruption>({
    {"short-unroll", "expand", lose_last_iteration},
    {"inclusive-guard", "expand", loosen_guard},
    {"truncated-floor", "expand", truncate_divisions},
    {"short-local-buffer", "compact", shorten_buffer},
    {"missing-barrier", "place-barriers", drop_barrier, true},
    {"missing-loop-barrier", "place-barriers", drop_barrier_between_iterations, true},
    {"guarded-barrier", "place-barriers", guard_barriers, true},
    {"short-shuffle", "map-threads", shorten_shuffles, true},
});

/// Whether each needs a GPU. The plant has the check's name.
std::map<std::string, bool, std::less<>> waivable_checks() {
  std::map<std::string, bool, std::less<>> waivable;
  const auto add = [&](std::span<const Check> checks, bool needs_gpu) {
    for (const Check& check : checks) {
      if (check.guards_values) waivable.emplace(check.name, needs_gpu);
    }
  };
  add(common_checks(), false);
  for (const Schema* schema : schemas()) add(schema->checks, !schema->suits(Target()));
  add(lowering_checks(), true);
  return waivable;
}

}  // namespace

std::vector<std::string> plant_names() {
  std::vector<std::string> names;
  names.reserve(false_rules.size());
  for (const std::string_view rule : false_rules) names.emplace_back(rule_name(rule));
  for (const auto& [check, needs_gpu] : waivable_checks()) names.push_back(check);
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
    plant.needs_gpu = corruption->needs_gpu;
    plant.after_pass = [corruption](std::string_view pass, Kernel& kernel) {
      if (pass == corruption->pass) for_each_statement(kernel.body, corruption->corrupt);
    };
  } else if (const auto checks = waivable_checks(); checks.contains(name)) {
    plant.needs_gpu = checks.at(plant.name);
    plant.waived_checks = {plant.name};
  } else if (!name.empty()) {
    throw InputError("`" + plant.name +
                     "` is not a planted fault. `tilesmith fuzz --list-plants` names them");
  }
  return plant;
}

}  // namespace tilesmith::fuzz
