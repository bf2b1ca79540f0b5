#include "fuzz/generate/indices.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "arith/enumerate.h"
#include "arith/rules/rules.h"
#include "fuzz/generate/values.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

struct Division {
  Op quotient;
  Op remainder;
};

constexpr std::array<Division, 3> divisions = {
    {{Op::FloorDiv, Op::FloorMod}, {Op::TruncDiv, Op::TruncMod}, {Op::EucDiv, Op::EucMod}}};

/// Rules fire where constants divide one another and modes agree, so one expression keeps mostly
/// to the multiples of one base, and to one mode.
class IndexGenerator {
 public:
  IndexGenerator(Choices& choices, std::span<const Axis> axes)
      : choices_(choices),
        axes_(axes),
        base_(choices.pick({2, 3, 4, 2, 5, 8})),
        division_(choices.pick(divisions)) {}

  Expr index(int depth) {
    if (depth <= 0) return leaf();
    const Expr a = index(depth - 1);
    switch (choices_.weighted(std::array{7U, 5U, 3U, 2U, 2U, 2U, 1U, 1U, 1U, 4U, 1U, 1U})) {
      case 0: return make(division().quotient, {a, divisor()});
      case 1: return make(division().remainder, {a, divisor()});
      case 2: return scaled(a, constant()) + index(depth - 2);
      case 3: return a - index(depth - 1);
      case 4: return a + constant();
      case 5: return make(choices_.pick({Op::Min, Op::Max}), {a, index_or_constant(depth - 1)});
      case 6: return make(choices_.pick({Op::Neg, Op::Neg, Op::Abs}), {a});
      case 7: {
        const Expr test = condition(depth - 1);
        return select(test, a, index_or_constant(depth - 2));
      }
      case 8: return choices_.chance(1, 3) ? two_digits(a) : recombined(a);
      case 9: return divided_tile(a);
      case 10: {
        const int64_t factor = constant();
        const Expr left = scaled(choices_.chance(1, 2) ? a : choices_.pick(axes_).var, factor);
        return make(choices_.pick({Op::Min, Op::Max}), {left, choices_.pick(axes_).var * factor});
      }
      default: return choices_.chance(1, 2) ? scaled(a, large_constant()) : a + large_constant();
    }
  }

  Expr condition(int depth) {
    if (depth > 0 && choices_.chance(1, 4)) {
      const Expr a = condition(depth - 1);
      if (choices_.chance(1, 4)) return negation(a);
      return make(choices_.pick({Op::And, Op::Or, Op::And, Op::Or, Op::Eq}),
                  {a, condition(depth - 1)});
    }
    const Op op = choices_.pick({Op::Lt, Op::Ge, Op::Lt, Op::Ge, Op::Le, Op::Gt, Op::Eq, Op::Ne});
    const Expr left = index(depth);
    return make(
        op, {left, choices_.chance(2, 3) ? value_taken_by(left) : index_or_constant(depth - 1)});
  }

  Expr instance(Expr pattern, Expr element) {
    Substitution wildcards;
    const Expr e = instantiated(pattern, element, wildcards);
    return fits(e) ? e : index(2);
  }

 private:
  bool fits(Expr e) const {
    bool all_fit = true;
    for_each_node(e, [&](Expr part) {
      all_fit &= part.type() != Type::Index || part.op() == Op::Cast || magnitude(part) < 0x1p62;
    });
    return all_fit;
  }

  Expr instantiated(Expr pattern, Expr element, Substitution& wildcards) {
    const Type type = pattern.type();
    if (pattern.is_const()) {
      return is_float(type) ? arena().floating(type, pattern.float_value())
                            : arena().integer(type, pattern.int_value());
    }
    if (pattern.op() == Op::Var) {
      Expr& bound = wildcards[pattern];
      if (!bound) bound = for_wildcard(pattern, element);
      return bound;
    }
    std::vector<Expr> operands;
    for (const Expr operand : pattern.operands()) {
      // A limit tells most where the other side crosses it.
      const bool is_limit =
          operands.size() == 1 && operand.type() == Type::Index &&
          (is_comparison(pattern.op()) || pattern.op() == Op::Min || pattern.op() == Op::Max);
      if (is_limit && operand.op() == Op::Var && is_constant_wildcard(operand) &&
          !wildcards.contains(operand) && is_index_arithmetic(operands[0]) && fits(operands[0]) &&
          choices_.chance(2, 3))
        wildcards[operand] =
            arena().index(value_taken_by(operands[0]).int_value() + choices_.between(0, 1));
      operands.push_back(instantiated(operand, element, wildcards));
    }
    if (pattern.op() == Op::Cast) return cast(type, operands[0]);
    const bool may_be_zero = !operands.back().is_const() || operands.back().is(0);
    if (is_integer_division(pattern.op()) && type == Type::Index && may_be_zero) {
      const bool may_vary = pattern[1].op() == Op::Var && !is_constant_wildcard(pattern[1]);
      operands[1] = wildcards[pattern[1]] =
          may_vary && choices_.chance(3, 4) ? varying_divisor() : divisor();
    }
    if (is_mirrored(choices_, pattern.op())) std::ranges::reverse(operands);
    return make(pattern.op(), operands);
  }

  Expr for_wildcard(Expr wildcard, Expr element) {
    const Type type = wildcard.type();
    if (type == Type::Index) {
      if (is_constant_wildcard(wildcard)) return arena().index(constant_for_rule());
      if (choices_.chance(1, 3)) return of_both_signs();
      // Guards often ask for a value that is small beside a constant.
      if (choices_.chance(1, 5))
        return floormod(choices_.pick(axes_).var, base_) - choices_.between(0, base_ - 1);
      return choices_.chance(1, 3) ? choices_.pick(axes_).var : index(choices_.pick({0, 0, 1}));
    }
    if (is_constant_wildcard(wildcard)) return draw_literal(choices_, arena(), type);
    return type == Type::Bool ? condition(0) : decorate(choices_, as_type(type, element));
  }

  Arena& arena() const { return axes_.front().var.arena(); }
  Division division() { return choices_.chance(1, 6) ? choices_.pick(divisions) : division_; }

  int64_t constant() {
    const int64_t size =
        choices_.chance(1, 4) ? choices_.between(1, 9) : base_ * choices_.pick({1, 1, 2, 3, 4});
    return choices_.chance(1, 4) ? -size : size;
  }

  /// Guards set one constant against another, and are most often wrong by one.
  int64_t constant_for_rule() {
    const int64_t value = last_constant_ && choices_.chance(1, 3)
                              ? *last_constant_ + choices_.pick({1, -1, 1, 0})
                          : choices_.chance(1, 4) ? choices_.pick({-1, 1, -2, 0})
                                                  : constant();
    last_constant_ = value;
    return value;
  }

  /// Near the edges of 32 bits, where narrowing has to hold back.
  int64_t large_constant() {
    const int64_t size = (int64_t{1} << choices_.pick({31, 32, 30, 28})) + choices_.between(-2, 1);
    return choices_.chance(1, 3) ? -size : size;
  }

  Expr index_or_constant(int depth) {
    if (choices_.chance(1, 3)) return index(depth);
    return arena().index(choices_.chance(1, 2) ? choices_.pick({0, 0, 1, -1}) : constant());
  }

  /// A comparison with any other constant is mostly always true or always false.
  Expr value_taken_by(Expr e) {
    Substitution point;
    for (const Axis& axis : axes_)
      point[axis.var] = arena().index(choices_.between(0, std::max<int64_t>(axis.extent - 1, 0)));
    Expr value;
    for_each_point({}, arena().boolean(true), {{substitute(e, point)}},
                   [&](std::span<const int64_t> values) {
                     value = arena().index(values[0]);
                     return false;
                   });
    return value;
  }

  /// An axis, often moved or turned so that it takes both signs.
  Expr leaf() {
    const Axis axis = choices_.pick(axes_);
    switch (choices_.weighted(std::array{5U, 3U, 1U, 3U, 1U})) {
      case 0: return axis.var;
      case 1: return axis.var - choices_.between(1, axis.extent + 1);
      case 2: return arena().index(choices_.between(0, axis.extent)) - axis.var;
      case 3: {
        const Expr multiple = axis.var * constant();
        return multiple + leaf();
      }
      default: return axis.var * choices_.pick(axes_).var;
    }
  }

  /// Only there do the modes of division differ in a way that no bound settles.
  Expr of_both_signs() {
    const Axis longest = std::ranges::max(axes_, {}, &Axis::extent);
    const int64_t step = choices_.pick({1, 1, 3, 5});
    return longest.var * step - ((longest.extent * step / 2) + choices_.between(-1, 1));
  }

  Expr divisor() { return choices_.chance(1, 6) ? varying_divisor() : arena().index(constant()); }

  Expr varying_divisor() {
    const Axis axis = choices_.pick(axes_);
    switch (choices_.below(4)) {
      case 0: return axis.var + choices_.between(1, 3);
      case 1: return arena().index(-1) - axis.var;
      default: return axis.var * 2 - ((axis.extent / 2 * 2) + 1);  // Odd, and of both signs.
    }
  }

  /// A tile's start and an offset, divided by a factor of the tile's size: what a split leaves.
  Expr divided_tile(Expr offset) {
    const Expr start = choices_.pick(axes_).var * (base_ * choices_.pick({1, 2, 3, -1}));
    const Division mode = division();
    return binary(choices_.chance(1, 3) ? mode.remainder : mode.quotient, start + offset, base_);
  }

  /// `a // c * c + a % c`, or something close enough to be mistaken for it.
  Expr recombined(Expr a) {
    const int64_t c = constant();
    const auto nearly_c = [&] { return choices_.chance(1, 4) ? constant() : c; };
    const Expr quotient = binary(division().quotient, a, c);
    const Expr multiple = scaled(quotient, nearly_c());
    const Op remainder = division().remainder;
    return multiple + binary(remainder, a, nearly_c());
  }

  /// `a // c % d * c + a % c`, often with a carry into the upper digit.
  Expr two_digits(Expr a) {
    const Division mode = division();
    const int64_t low = std::abs(constant());
    Expr upper = binary(mode.quotient, a, low);
    if (choices_.chance(2, 3)) upper = upper + leaf();
    return binary(mode.remainder, upper, std::abs(constant())) * low +
           binary(mode.remainder, a, low);
  }

  /// `a * factor`, unless the sums that may follow could then overflow.
  Expr scaled(Expr a, int64_t factor) const {
    return magnitude(a) * std::abs(static_cast<double>(factor)) < 0x1p54 ? a * factor : a;
  }

  /// An upper bound that owes nothing to the analyzer under test.
  double magnitude(Expr e) const {
    if (e.type() != Type::Index) return 0;
    if (e.op() == Op::Cast)
      return size_of(e[0].type()) <= 4 && !is_float(e[0].type()) ? 0x1p32 : 0x1p63;
    if (e.is_const()) return std::abs(static_cast<double>(e.int_value()));
    if (e.op() == Op::Var) {
      return static_cast<double>(std::ranges::find(axes_, e, &Axis::var)->extent);
    }
    if (e.op() == Op::Mul) return magnitude(e[0]) * magnitude(e[1]);
    double sum = 1;
    for (const Expr operand : e.operands()) sum += magnitude(operand);
    return sum;
  }

  Choices& choices_;
  std::span<const Axis> axes_;
  int64_t base_;
  Division division_;
  std::optional<int64_t> last_constant_;
};

}  // namespace

Expr draw_index(Choices& choices, std::span<const Axis> axes, int depth) {
  return IndexGenerator(choices, axes).index(depth);
}

Expr draw_condition(Choices& choices, std::span<const Axis> axes, int depth) {
  return IndexGenerator(choices, axes).condition(depth);
}

Expr draw_instance(Choices& choices, std::span<const Axis> axes, Expr pattern, Expr element) {
  return IndexGenerator(choices, axes).instance(pattern, element);
}

bool is_mirrored(Choices& choices, Op op) {
  return (op == Op::Sub || (op >= Op::Lt && op <= Op::Ge)) && choices.chance(1, 5);
}

Expr confined(Choices& choices, Expr index, int64_t extent) {
  switch (choices.below(6)) {
    case 0:
    case 1: return floormod(index, extent);
    case 2: return min(max(index, 0), extent - 1);
    case 3: return binary(Op::EucMod, index, choices.chance(1, 2) ? -extent : extent);
    case 4: return make(Op::Abs, {binary(Op::TruncMod, index, extent)});
    default: return -floormod(index, -extent);
  }
}

}  // namespace tilesmith::fuzz
