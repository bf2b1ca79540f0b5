#include "arith/context.h"

#include "arith/bounds/bounds.h"
#include "arith/bounds/facts.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

constexpr int max_branch_depth = 8;
constexpr int max_branches_in_branch = 32;
constexpr size_t max_conditions_in_branch = 24;
constexpr size_t max_linear_facts = 32;

Context& child(Context& parent, Facts facts) {
  Context& added = parent.tree->all.emplace_back(Context{
      .tree = parent.tree,
      .parent = &parent,
      .unreachable = parent.unreachable || facts.contradictory,
      .linear_facts = parent.linear_facts,
      .branch_depth = parent.branch_depth,
      .outermost_branch = parent.outermost_branch,
  });
  if (!facts.contradictory) added.facts = std::move(facts);
  for (const LinearFact& fact : added.facts.sums) {
    if (added.linear_facts.size() < max_linear_facts) added.linear_facts.push_back(&fact);
  }
  return added;
}

/// The parts of `condition` that all hold if it does, left to right.
std::vector<Expr> necessary_parts(Expr condition) {
  std::vector<Expr> parts;
  ExprMap<bool> seen;
  for (std::vector<Expr> pending = {condition}; !pending.empty();) {
    const Expr e = pending.back();
    pending.pop_back();
    if (seen.find(e) != nullptr) continue;
    seen.set(e, true);
    const Op negated = e.op() == Op::Not ? e[0].op() : Op::Const;
    if (e.op() == Op::And) {
      pending.insert(pending.end(), {e[1], e[0]});
    } else if (negated == Op::Or) {
      pending.insert(pending.end(), {negation(e[0][1]), negation(e[0][0])});
    } else if (negated == Op::Not) {
      pending.push_back(e[0][0]);
    } else {
      parts.push_back(e);
    }
  }
  return parts;
}

Context& learning(Context& context, Expr part) {
  if (context.unreachable || range_of(context, part).is(1)) return context;
  return child(context, facts_from(context, part));
}

/// Questions come both as written and simplified, so the condition is learnt in both forms.
Context& assuming_part(Context& context, Expr part) {
  if (Context* const* known = context.with_condition.find(part)) return **known;
  Context* result = &learning(context, part);
  if (result != &context) {
    const Expr simple = simplify(context, part);
    if (simple != part) {
      for (const Expr implied : necessary_parts(simple)) {
        if (!result->unreachable) result = &child(*result, facts_from(*result, implied));
      }
    }
  }
  context.with_condition.set(part, result);
  return *result;
}

}  // namespace

Context& Context::with(Expr var, Range range) {
  const std::pair fact(var, range);
  for (Context* known : with_variable) {
    if (known->facts.ranges.front() == fact) return *known;
  }
  if ((range & range_of(*this, var)).is_empty()) return child(*this, {.contradictory = true});
  return *with_variable.emplace_back(&child(*this, {.names = var.name_bits(), .ranges = {fact}}));
}

Context& Context::with(std::span<const Axis> axes) {
  Context* result = this;
  for (const Axis& axis : axes) result = &result->with(axis.var, {0, Wide{axis.extent} - 1});
  return *result;
}

Context& Context::assuming(Expr condition, Memory memory) {
  Context* result = this;
  for (const Expr part : necessary_parts(condition)) {
    if (memory == Memory::Fixed || !part.reads_memory()) result = &assuming_part(*result, part);
  }
  return *result;
}

Context& Context::branch(Expr condition, bool value) {
  if (branch_depth >= max_branch_depth) return *this;
  if (!value) condition = negation(condition);
  if (Context* const* known = in_branch.find(condition)) return **known;
  if (outermost_branch != nullptr) {
    if (outermost_branch->branches_inside == max_branches_in_branch) return *this;
    ++outermost_branch->branches_inside;
  }

  Context* result = &child(*this, {});
  if (outermost_branch == nullptr) result->outermost_branch = result;
  ++result->branch_depth;
  std::vector<Expr> parts = necessary_parts(condition);
  parts.resize(std::min(parts.size(), max_conditions_in_branch));
  for (const Expr part : parts) result = &assuming_part(*result, part);
  in_branch.set(condition, result);
  return *result;
}

}  // namespace tilesmith::arith
