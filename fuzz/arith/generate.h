// Where questions come from.
#pragma once

#include <optional>

#include "arith/rules/rules.h"
#include "fuzz/arith/question.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// One expression of any type, or accesses with indices and a shape.
enum class Form : uint8_t { Expression, Accesses };

/// Random arithmetic in one division mode or in all three, over ranges of any sign and size.
Question draw_random_question(Choices& choices, Form form);

/// A question in which some part of one expression is drawn anew.
Question mutate_question(Choices& choices, Question question);

/// The left side of one of the rule's claims, with variables and constants for its wildcards.
/// The guard holds for some draws and not for others.
Question draw_rule_instance(Choices& choices, const Rule& rule);

/// The bindings of a stage after splits and fusions, longer chains of them than schedules have.
/// All its variables are loops, and its one access is one-to-one.
Question draw_chain(Choices& choices);

/// The accesses to one tensor in a kernel that the compiler made of a generated case, before or
/// during lowering. All its variables are loops. Nothing if the case has no suitable access.
std::optional<Question> draw_from_lowering(Choices& choices);

}  // namespace tilesmith::fuzz
