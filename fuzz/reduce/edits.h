// The ways in which a case can be made simpler. Each function lists neighbours of a case, the
// boldest first. Edits go by the text alone, and never run the compiler, which may be what crashes.
// So a neighbour may be invalid.
#pragma once

#include <functional>
#include <vector>

#include "ir/case.h"

namespace tilesmith::fuzz {

// trace_edits.cpp
std::vector<Case> drop_steps(const Case& tile);
std::vector<Case> shrink_arguments(const Case& tile);
/// `trace` without the steps that use one of `gone`, or the results of such a step.
Trace without_users(const Trace& trace, std::vector<std::string> gone);
/// Likewise, but a step that lists loops only loses those, and gives way to the last one left.
Trace without_loops(const Trace& trace, std::vector<std::string> gone);

// stage_edits.cpp
std::vector<Case> drop_stages(const Case& tile);
std::vector<Case> shrink_expressions(const Case& tile);
std::vector<Case> simplify_declarations(const Case& tile);
/// Applies `change` to each node of each definition, operands first.
void transform_definitions(Workload& workload, const std::function<Expr(Expr)>& change);

// shape_edits.cpp
std::vector<Case> drop_axes(const Case& tile);
std::vector<Case> shrink_extents(const Case& tile);

// size_edits.cpp
/// Fixes an open size, or narrows its range.
std::vector<Case> shrink_sizes(const Case& tile);

// value_edits.cpp
/// Writes out the generated values of each small input and const.
Case with_pinned_inputs(Case tile);
std::vector<Case> shrink_values(const Case& tile);

// names.cpp
/// Cases that differ only in their names come out the same. Unused results become `_`.
Case with_canonical_names(Case tile);

}  // namespace tilesmith::fuzz
