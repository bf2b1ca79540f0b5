#include "fuzz/arith/claims.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/iteration_map.h"
#include "arith/bounds/range.h"
#include "arith/enumerate.h"
#include "arith/evaluate.h"
#include "arith/machine_arithmetic.h"
#include "arith/modes.h"
#include "arith/validate.h"
#include "ir/build.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

/// Wherever the access happens, and `left` has a value.
smt::Conjecture at_access(const Question& question, const Ask& ask, Expr left, Expr right) {
  return {.premises = {question.assumed, ask.condition},
          .left = left,
          .right = right,
          .ranges = question.variables()};
}

Analyzer outside_loops(const Question& question, const ArithOptions& options) {
  return knowing(question.fixed, options).assuming(question.assumed);
}

Analyzer inside(const Question& question, const Ask& ask, const ArithOptions& options) {
  return outside_loops(question, options).with(question.loops).assuming(ask.condition);
}

/// True wherever the integer or bool `e` has a value.
Expr has_value(Expr e) {
  return eq(e, e);
}

/// The indices of an access must be indices.
Access access_of(const Question& question, const Ask& ask) {
  if (std::ranges::any_of(ask.indices, [](Expr e) { return e.type() != Type::Index; })) {
    throw InputError("this target asks about accesses, whose indices are of type index");
  }
  return {question.loops, ask.condition, ask.indices};
}

bool has_any(Expr e, std::span<const Axis> loops) {
  return std::ranges::any_of(loops, [&](const Axis& loop) { return contains(e, loop.var); });
}

bool is_accepted(Expr e, std::span<const Variable> variables) try {
  validate(e, variables);
  return true;
} catch (const InputError&) {
  return false;
}

Answered equality(const Question& question, const Ask& ask, std::string analysis, Expr before,
                  Expr after) {
  return {std::move(analysis), fmt::format("{} is {}", to_string(before), to_string(after)),
          at_access(question, ask, before, after)};
}

}  // namespace

Answers answer_simplify(const Question& question, const ArithOptions& options) {
  const Question twin = parse_question(to_string(question));
  const ArithOptions unwatched{.rules = options.rules};
  Answers answers;
  for (size_t i = 0; i < question.asks.size(); ++i) {
    const Ask& ask = question.asks[i];
    const Analyzer analyzer = inside(question, ask, options);
    for (size_t j = 0; j < ask.indices.size(); ++j) {
      const Expr once = analyzer.simplify(ask.indices[j]);
      answers.claims.push_back(equality(question, ask, "simplify", ask.indices[j], once));

      // Each gets an analyzer of its own, so that no cache answers for it.
      const Expr twice = inside(question, ask, unwatched).simplify(once);
      const Expr again = inside(twin, twin.asks[i], unwatched).simplify(twin.asks[i].indices[j]);
      const auto differs = [&](std::string kind, Expr other) {
        answers.failure = {std::move(kind), "simplify",
                           fmt::format("{} and then {}", to_string(once), to_string(other))};
      };
      if (twice != once) differs("not-idempotent", twice);
      if (again.hash() != once.hash()) differs("not-repeatable", again);
    }
  }
  return answers;
}

Answers answer_bounds(const Question& question, const ArithOptions& options) {
  Answers answers;
  for (const Ask& ask : question.asks) {
    const Analyzer analyzer = inside(question, ask, options);
    for (const Expr e : ask.indices) {
      const auto claim = [&](std::string analysis, Expr condition) {
        answers.claims.push_back({std::move(analysis), to_string(condition),
                                  at_access(question, ask, has_value(e), condition)});
      };
      if (e.type() == Type::Bool && analyzer.can_prove(e)) claim("can_prove", e);
      if (e.type() == Type::Bool && analyzer.can_prove(negation(e)))
        claim("can_prove", negation(e));
      if (e.type() != Type::Index) continue;
      const auto [min, max] = analyzer.bounds(e);
      claim("bounds", both(ge(e, min), le(e, max)));
      const auto [modulus, remainder] = analyzer.congruence(e);
      if (modulus != 1) claim("congruence", eq(modulus == 0 ? e : floormod(e, modulus), remainder));
    }
  }
  return answers;
}

Answers answer_machine_arithmetic(const Question& question, const ArithOptions& options) {
  Answers answers;
  for (const Ask& ask : question.asks) {
    const Analyzer analyzer = inside(question, ask, options);
    for (const Expr e : ask.indices) {
      const Expr lowered = lower_divisions(analyzer, e);
      const Expr narrowed = narrow(analyzer, lowered);
      answers.claims.push_back(equality(question, ask, "lower_divisions", e, lowered));
      answers.claims.push_back(equality(question, ask, "narrow", lowered, narrowed));
      for_each_node(narrowed, [&](Expr node) {
        if (is_integer_division(node.op()) &&
            (node.type() == Type::Index || mode_of(node.op()) != DivisionMode::Trunc)) {
          answers.failure = {"not-lowered", "lower_divisions", to_string(node) + " is left"};
        }
      });
    }
  }
  return answers;
}

Answers answer_enumeration(const Question& question, const ArithOptions& /*options*/) {
  Arena& arena = *question.arena;
  Substitution last;
  for (const auto& [var, range] : question.variables()) last[var] = arena.index(range.max);
  Answers answers;
  for (const Expr asked : question.asks.front().indices) {
    const Expr e = substitute(asked, last);
    if (!is_index_arithmetic(e)) continue;
    arith::Evaluator evaluator({}, {}, {{e}});
    evaluator.move_to({});
    const std::optional<int64_t> value = evaluator.value(0);
    if (value && e.type() == Type::Bool && *value != 0 && *value != 1)
      answers.failure = {"malformed", "enumerate", fmt::format("{} is {}", to_string(e), *value)};
    answers.claims.push_back(
        {"enumerate",
         fmt::format("{} is {}", to_string(e), value ? std::to_string(*value) : "undefined"),
         {.left = has_value(e),
          .right = value ? eq(e, arena.integer(e.type(), *value)) : arena.boolean(false)}});
  }
  return answers;
}

Answers answer_validation(const Question& question, const ArithOptions& /*options*/) {
  constexpr arith::Wide most_values = 6;
  std::vector<Variable> variables = question.variables();
  for (auto& [var, range] : variables)
    range.max = static_cast<int64_t>(std::min<arith::Wide>(range.max, range.min + most_values - 1));
  Answers answers;
  for (const Expr e : question.asks.front().indices) {
    if (!is_index_arithmetic(e) || !is_accepted(e, variables)) continue;
    answers.claims.push_back(
        {"validate",
         fmt::format("{} has a value everywhere", to_string(e)),
         {.left = question.arena->boolean(true), .right = has_value(e), .ranges = variables}});
  }
  return answers;
}

Answers answer_iteration_map(const Question& question, const ArithOptions& options) {
  Answers answers;
  for (const Ask& ask : question.asks) {
    const Access access = access_of(question, ask);
    std::vector<Expr> element;
    Substitution touched;
    for (const Expr index : ask.indices) {
      // No variable of a question can have such a name.
      element.push_back(question.arena->var(fmt::format("element.{}", element.size())));
      touched[element.back()] = index;
    }
    const Substitution inverse = invert(outside_loops(question, options), access, element);
    for (const Axis& loop : question.loops) {
      if (!inverse.contains(loop.var)) continue;
      const Expr value = inverse.at(loop.var);
      const std::string statement = fmt::format("{} is {}", loop.var.name(), to_string(value));
      if (has_any(value, question.loops))
        answers.failure = {"depends-on-a-loop", "invert", statement};
      smt::Conjecture claim = at_access(question, ask, loop.var, substitute(value, touched));
      std::ranges::transform(ask.indices, std::back_inserter(claim.premises), has_value);
      answers.claims.push_back({"invert", statement, claim});
    }
  }
  return answers;
}

Answers answer_region(const Question& question, const ArithOptions& options) {
  const Shape& shape = question.asks.front().shape;
  std::vector<Access> accesses;
  for (const Ask& ask : question.asks) {
    if (ask.shape.empty() || ask.shape != shape)
      throw InputError("each access needs the same shape");
    accesses.push_back(access_of(question, ask));
  }
  const std::vector<Span> spans =
      region(*question.arena, outside_loops(question, options), accesses, shape);

  Answers answers;
  for (size_t i = 0; i < shape.size(); ++i) {
    const auto [first, extent] = spans[i];
    const std::string statement =
        fmt::format("dimension {} spans {} from {}", i, extent, to_string(first));
    if (extent > shape[i] || has_any(first, question.loops))
      answers.failure = {"malformed", "region", statement};
    if (!first.is_const()) {
      const Ask anywhere{.condition = question.arena->boolean(true)};
      answers.claims.push_back(
          {"region", statement,
           at_access(question, anywhere, anywhere.condition, has_value(first))});
    }
    for (const Ask& ask : question.asks) {
      const Expr index = ask.indices[i];
      smt::Conjecture claim = at_access(question, ask, has_value(index),
                                        both(le(first, index), lt(index - extent, first)));
      claim.premises.push_back(both(ge(index, 0), lt(index, shape[i])));
      answers.claims.push_back({"region", statement, claim});
    }
  }
  return answers;
}

}  // namespace tilesmith::fuzz
