#include "ir/traverse.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <set>
#include <unordered_set>

#include "ir/build.h"

namespace tilesmith {
namespace {

/// Up to this depth, meeting a shared node again costs less than remembering it.
constexpr uint32_t shallow = 8;

/// Most rewritings are of a few dozen nodes, and then never touch the heap.
class Scratch {
 public:
  std::pmr::memory_resource* memory() { return &memory_; }

 private:
  std::array<std::byte, 8192> initial_;
  std::pmr::monotonic_buffer_resource memory_{initial_.data(), initial_.size()};
};

/// The first nodes take the place that their id gives them, and only those that collide are hashed.
class Seen {
 public:
  bool insert(Expr e) {
    Expr& place = first_[e.id().value % first_.size()];
    if (place) return place != e && others_.insert(e).second;
    place = e;
    return true;
  }

 private:
  std::array<Expr, 128> first_;
  std::unordered_set<Expr> others_;
};

template <class Visit>
void walk(Expr e, Seen& seen, const Visit& visit) {
  if (!seen.insert(e)) return;
  for (const Expr operand : e.operands()) walk(operand, seen, visit);
  visit(e);
}

template <class Visit>
void walk(Expr root, const Visit& visit) {
  if (root.operands().empty()) return visit(root);
  Seen seen;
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

struct GuardedLoads {
  std::vector<Expr> guards;  ///< Around the present node: each is the last and one more condition.
  std::set<std::pair<ExprId, ExprId>> seen;
  SharedSides shared;
  std::vector<GuardedLoad> found;

  void collect(Expr e) {
    const auto seen_under = [&](Expr guard) { return seen.contains({e.id(), guard.id()}); };
    if (!e.reads_memory() || std::ranges::any_of(guards, seen_under)) return;
    seen.emplace(e.id(), guards.back().id());
    if (e.op() != Op::Select) {
      for (const Expr operand : e.operands()) collect(operand);
      if (e.op() == Op::Load) found.push_back({.load = e, .guard = guards.back()});
      return;
    }
    collect(e[0]);
    for (const Expr part : shared.of(e)) collect(part);
    for (const size_t side : {1, 2}) {
      guards.push_back(both(guards.back(), side == 1 ? e[0] : negation(e[0])));
      collect(e[side]);
      guards.pop_back();
    }
  }
};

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

bool loads_any(Expr root, const std::function<bool(TensorName)>& is_wanted) {
  if (!root.reads_memory()) return false;
  if (root.depth() > shallow) return std::ranges::any_of(loads_in(root), is_wanted, &Expr::tensor);
  return (root.op() == Op::Load && is_wanted(root.tensor())) ||
         std::ranges::any_of(root.operands(), [&](Expr e) { return loads_any(e, is_wanted); });
}

bool contains(Expr root, Expr part) {
  if (root.depth() <= part.depth()) return root == part;
  if ((part.name_bits() & ~root.name_bits()) != 0) return false;
  if (root.depth() <= shallow)
    return std::ranges::any_of(root.operands(), [&](Expr e) { return contains(e, part); });
  bool found = false;
  walk(root, [&](Expr e) { found = found || e == part; });
  return found;
}

void SharedSides::walk_unguarded(Expr e, const std::function<bool(Expr)>& enter) {
  if (!e.reads_memory() || !enter(e)) return;
  if (e.op() == Op::Select) {
    walk_unguarded(e[0], enter);
    for (const Expr part : of(e)) walk_unguarded(part, enter);
  } else {
    for (const Expr operand : e.operands()) walk_unguarded(operand, enter);
  }
}

const std::vector<Expr>& SharedSides::of(Expr select) {
  if (const auto found = known_.find(select); found != known_.end()) return found->second;
  std::vector<Expr> shared;
  if (select[1].reads_memory() && select[2].reads_memory()) {
    std::unordered_set<Expr> in_first;
    std::unordered_set<Expr> in_second;
    walk_unguarded(select[1], [&](Expr e) { return in_first.insert(e).second; });
    walk_unguarded(select[2], [&](Expr e) {
      if (!in_second.insert(e).second) return false;
      if (in_first.contains(e)) shared.push_back(e);
      return !in_first.contains(e);
    });
  }
  return known_.emplace(select, std::move(shared)).first->second;
}

std::vector<GuardedLoad> guarded_loads_in(Expr root) {
  GuardedLoads loads{.guards = {root.arena().boolean(true)}};
  loads.collect(root);
  return std::move(loads.found);
}

}  // namespace tilesmith
