#include "oracle/smt/plan.h"

#include <algorithm>
#include <utility>

#include "ir/traverse.h"

namespace tilesmith::smt {
namespace {

struct Features {
  bool has_data = false;
  bool has_floats = false;
  bool has_division = false;
  bool is_linear = true;
};

Features features_of(const Conjecture& conjecture) {
  Features features;
  const auto scan = [&](Expr root) {
    for_each_node(root, [&](Expr e) {
      const bool divides = is_integer_division(e.op());
      features.has_data |= e.type() != Type::Index && e.type() != Type::Bool;
      features.has_floats |= is_float(e.type());
      features.has_division |= divides;
      if (divides || (e.op() == Op::Mul && !e[0].is_const())) features.is_linear &= e[1].is_const();
    });
  };
  for (const auto* list : {&conjecture.premises, &conjecture.lemmas, &conjecture.cases}) {
    std::ranges::for_each(*list, scan);
  }
  scan(conjecture.left);
  scan(conjecture.right);
  return features;
}

}  // namespace

std::vector<Attempt> plan(const Conjecture& conjecture, Effort effort) {
  const Features features = features_of(conjecture);
  // Equal bits are equal values only if no part of the right side overflows. For a rule the
  // matcher sees to that, for every part but the whole.
  const Expr right = conjecture.right;
  const bool bits_suffice = features.has_data && conjecture.ignores_overflow &&
                            (right.type() != Type::Index || right.op() <= Op::Cast);
  const bool bounded = features.has_data || !conjecture.ignores_overflow;

  std::vector<Attempt> attempts;
  if (bits_suffice && (features.has_floats || !features.has_division)) {
    attempts.push_back({.theory = Theory::BitVectors, .steps = 50'000'000});
  }
  if (features.has_floats) return attempts;
  if (effort == Effort::Quick) {
    return {{.steps = features.is_linear ? 300'000U : 30'000U, .backstop_ms = 1000}};
  }

  if (!features.is_linear) {
    for (const Linearization how :
         {Linearization{.eliminates_remainders = true, .over_reals = true},
          Linearization{.over_reals = true}, Linearization{}}) {
      attempts.push_back({.linearization = how, .bounds_indices = bounded, .steps = 2'000'000});
    }
  }
  Attempt direct{.bounds_indices = bounded, .steps = 500'000};
  if (!features.is_linear) direct.backstop_ms = 2000;
  attempts.push_back(direct);
  if (!std::exchange(direct.bounds_indices, true)) attempts.push_back(direct);
  if (bits_suffice && features.has_division) {
    attempts.push_back({.theory = Theory::BitVectors, .steps = 5'000'000});
  }
  return attempts;
}

}  // namespace tilesmith::smt
