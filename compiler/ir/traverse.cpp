#include "ir/traverse.h"

#include <array>
#include <memory_resource>
#include <set>
#include <unordered_set>

#include "ir/build.h"

namespace tilesmith {
namespace {

/// Most walks are over a few dozen nodes, and then never touch the heap.
class Scratch {
 public:
  std::pmr::memory_resource* memory() { return &memory_; }

 private:
  std::array<std::byte, 8192> initial_;
  std::pmr::monotonic_buffer_resource memory_{initial_.data(), initial_.size()};
};

template <class Visit>
void walk(Expr e, std::pmr::unordered_set<Expr>& seen, const Visit& visit) {
  if (!seen.insert(e).second) return;
  for (const Expr operand : e.operands()) walk(operand, seen, visit);
  visit(e);
}

template <class Visit>
void walk(Expr root, const Visit& visit) {
  Scratch scratch;
  std::pmr::unordered_set<Expr> seen(scratch.memory());
  walk(root, seen, visit);
}

std::vector<Expr> nodes_of(Op op, Expr root) {
  std::vector<Expr> found;
  walk(root, [&](Expr e) {
    if (e.op() == op) found.push_back(e);
  });
  return found;
}

using Rebuilt = std::pmr::unordered_map<Expr, Expr>;

/// `before` may replace a node whole, by returning non-null. `after` sees the others, rebuilt.
template <class Before, class After>
Expr rebuild(Expr e, Rebuilt& done, const Before& before, const After& after) {
  if (const Expr replaced = before(e)) return replaced;
  if (const auto found = done.find(e); found != done.end()) return found->second;
  std::pmr::vector<Expr> operands(e.operands().begin(), e.operands().end(), done.get_allocator());
  for (Expr& operand : operands) operand = rebuild(operand, done, before, after);
  return done.emplace(e, after(with_operands(e, operands))).first->second;
}

void collect_guarded(Expr e, Expr guard, std::set<std::pair<Expr, Expr>>& seen,
                     std::vector<GuardedLoad>& found) {
  if (!e.reads_memory() || !seen.emplace(e, guard).second) return;
  if (e.op() == Op::Select) {
    collect_guarded(e[0], guard, seen, found);
    collect_guarded(e[1], both(guard, e[0]), seen, found);
    collect_guarded(e[2], both(guard, negation(e[0])), seen, found);
    return;
  }
  for (const Expr operand : e.operands()) collect_guarded(operand, guard, seen, found);
  if (e.op() == Op::Load) found.push_back({.load = e, .guard = guard});
}

}  // namespace

void for_each_node(Expr root, const std::function<void(Expr)>& visit) {
  walk(root, visit);
}

Expr transform(Expr root, const std::function<Expr(Expr)>& change) {
  Scratch scratch;
  Rebuilt done(scratch.memory());
  return rebuild(root, done, [](Expr) { return Expr(); }, change);
}

Expr substitute(Expr root, const Substitution& replacements) {
  return substitute({&root, 1}, replacements).front();
}

std::vector<Expr> substitute(std::span<const Expr> roots, const Substitution& replacements) {
  Scratch scratch;
  Rebuilt done(scratch.memory());
  const auto replace = [&](Expr e) {
    if (const auto found = replacements.find(e); found != replacements.end()) return found->second;
    return e.operands().empty() ? e : Expr();
  };
  std::vector<Expr> results(roots.begin(), roots.end());
  for (Expr& e : results) e = rebuild(e, done, replace, std::identity());
  return results;
}

std::vector<Expr> variables_in(Expr root) {
  return nodes_of(Op::Var, root);
}

std::vector<Expr> loads_in(Expr root) {
  return root.reads_memory() ? nodes_of(Op::Load, root) : std::vector<Expr>();
}

bool contains(Expr root, Expr part) {
  if (root.depth() <= part.depth()) return root == part;
  bool found = false;
  walk(root, [&](Expr e) { found = found || e == part; });
  return found;
}

std::vector<GuardedLoad> guarded_loads_in(Expr root) {
  std::set<std::pair<Expr, Expr>> seen;
  std::vector<GuardedLoad> found;
  collect_guarded(root, root.arena().boolean(true), seen, found);
  return found;
}

}  // namespace tilesmith
