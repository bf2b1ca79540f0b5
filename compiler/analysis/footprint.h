// What a stage reads and writes in one iteration of the loops outside some depth.
#pragma once

#include <vector>

#include "analysis/region.h"
#include "ir/site.h"
#include "ir/traverse.h"

namespace tilesmith {

/// Every execution of the stage. A reduction visits each element many times.
Access stores_of(const Site& site, size_t depth);

/// The elements that the stage completes. For a reduction these are its executions at the first
/// term, under only the loops that they need, so an empty reduction has them too.
Access results_of(const Site& site, size_t depth);

/// A reduction under the loops in which it is started: those outside `depth`, and then those of
/// `results_of`.
Site start_of(const Site& site, size_t depth);
/// One of its loads, under the `select` conditions around it.
Access access_of(const Site& site, const GuardedLoad& read, size_t depth);
/// Each of those of `tensor`.
std::vector<Access> loads_of(const Site& site, TensorName tensor, size_t depth);

/// Knows the ranges of the first `depth` loops.
Analyzer analyzer_at(const LoopPath& loops, size_t depth, const ArithOptions& options);

/// A condition under which an access touches an element.
struct Membership {
  Expr condition;
  /// Whether the condition holds for all the elements touched, and not only for some.
  bool exact = false;
  Substitution iteration;  ///< The values of its loops there.
};
Membership membership(const Analyzer& analyzer, const Access& access,
                      std::span<const Expr> element);

/// For each axis that is open, that its binding is below its length.
std::vector<Expr> length_guards(std::span<const Axis> axes, std::span<const Expr> bindings);

/// Those of a stage's axes and reduction axes together.
Expr length_guard(const Stage& stage);

/// `0 <= value < extent`
Expr in_range(Expr value, int64_t extent);

/// A conjunction in which each conjunct is evaluated only where those before it hold.
Expr in_turn(Expr condition);

/// The conjuncts of `condition` that do not follow from what is known and from those before them.
Expr without_redundant(Analyzer analyzer, Expr condition);

bool mentions(const Access& access, Expr var);

/// Whether the stage is a reduction over an empty axis.
bool has_no_terms(const Site& site);

/// The conjuncts of `condition` that are index arithmetic. It holds wherever `condition` does.
Expr without_data(Expr condition);

/// The place that a layout gives the element at `indices`.
std::vector<Expr> apply_map(const IndexMap& map, std::span<const Expr> indices);

}  // namespace tilesmith
