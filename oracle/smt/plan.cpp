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
  unsigned index_bits = 2;  ///< In which no index can overflow. Above 64 if there are none such.
};

Features features_of(const Conjecture& conjecture) {
  Features features;
  Spans spans(conjecture.ranges);
  const auto widen_for = [&](Expr index) {
    const Interval span = spans.exact(index).value_or(Interval{});
    // One bit for the sign, and one for the steps within a division.
    const auto bits = static_cast<unsigned>(
                          std::bit_width(static_cast<uint64_t>(std::max(~span.min, span.max)))) +
                      2;
    features.index_bits = std::max(features.index_bits, bits);
  };
  const auto scan = [&](Expr root) {
    for_each_node(root, [&](Expr e) {
      const bool divides = is_integer_division(e.op());
      features.has_data |= e.type() != Type::Index && e.type() != Type::Bool;
      features.has_floats |= is_float(e.type());
      features.has_division |= divides;
      if (divides || (e.op() == Op::Mul && !e[0].is_const())) features.is_linear &= e[1].is_const();
      if (e.type() == Type::Index) widen_for(e);
    });
  };
  for (const Variable& variable : conjecture.ranges) scan(variable.var);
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
    attempts.push_back({.representation = {Theory::BitVectors}, .steps = 50'000'000});
  }
  if (features.has_floats) return attempts;
  if (effort == Effort::Quick) {
    attempts.push_back({.steps = 100'000, .backstop_ms = 500});
    if (!features.is_linear)
      attempts.push_back({.linearization = Linearization{.over_reals = true}, .steps = 100'000});
    if (features.index_bits <= 64) {
      attempts.push_back({.representation = {Theory::BitVectors, features.index_bits},
                          .steps = 3'000'000,
                          .backstop_ms = 2000});
    }
    return attempts;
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
    attempts.push_back({.representation = {Theory::BitVectors}, .steps = 5'000'000});
  }
  return attempts;
}

}  // namespace tilesmith::smt
