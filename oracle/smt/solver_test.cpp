#include "oracle/smt/solver.h"

#include <gtest/gtest.h>

#include "ir/build.h"
#include "ir/operators.h"
#include "ir/text/parse.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::smt {
namespace {

TEST(Solver, EncodesEachIntegerOperationAsTheInterpretersRunIt) {
  Solver solver;
  Arena arena;
  for (const Type type : {Type::Index, Type::I8, Type::U64}) {
    const Expr x = arena.var("x", type);
    const Expr y = arena.var("y", type);
    const int64_t least = type == Type::Index ? -9 : oracle::least(type);
    for (const Operator& info : operators()) {
      if (info.arity != 2 || !admits(info.domain, type)) continue;
      for (const auto& [a, b] :
           {std::pair<int64_t, int64_t>{7, 2}, {-7, 2}, {7, -2}, {-7, -2}, {-7, 0}, {least, -1}}) {
        const auto value = oracle::integer_operation(info.op, type, wrap(type, a), wrap(type, b));
        if (!value) continue;
        const Expr e = make(info.op, {x, y});
        for (const int64_t error : {0, 1}) {
          const Conjecture conjecture{
              {eq(x, a), eq(y, b)}, e, arena.integer(e.type(), *value ^ error), true};
          EXPECT_EQ(solver.decide(conjecture, Effort::Thorough).answer,
                    error == 0 ? Answer::Proved : Answer::Refuted)
              << info.spelling << " of " << to_string(type) << " " << a << ", " << b;
        }
      }
    }
  }
}

TEST(Solver, CountsAnOverflowOnTheRightAsADifference) {
  Solver solver;
  Arena arena;
  const auto read = [&](const char* text) { return parse_index_expression(arena, text); };
  const Conjecture conjecture{{read("x >= 0 and x <= 2")},
                              read("x"),
                              read("x * 4611686018427387904 // 4611686018427387904")};
  const Decision decision = solver.decide(conjecture, Effort::Quick);
  ASSERT_EQ(decision.answer, Answer::Refuted);
  EXPECT_EQ(Replay(conjecture).describe(decision.counterexample),
            "at x = 2: 2 becomes an overflow");
}

}  // namespace
}  // namespace tilesmith::smt
