#include "arith/simplify/division.h"

#include "arith/bounds/bounds.h"
#include "arith/modes.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// Moving a dividend into the division around it copies its terms, which a long chain of
/// divisions would do again at every level.
constexpr size_t max_terms_to_unnest = 16;

/// The quotient that every value in `range` has, if they have the same.
std::optional<Wide> common_quotient(Range range, Wide divisor) {
  if (!range.is_finite()) return std::nullopt;
  const Wide quotient = floor_div(range.min, divisor);
  return quotient == floor_div(range.max, divisor) ? std::optional(quotient) : std::nullopt;
}

class Division {
 public:
  Division(Context& context, Expr e)
      : context_(context), e_(e), dividend_(e[0]), divisor_(e[1].int_value()) {}

  Expr reduce() {
    if (!dividend_.is_valid() || dividend_.size() == 0) return {};
    if (mode_of(e_.op()) == DivisionMode::Trunc)
      return first_of({&Division::mirror, &Division::divide_through});
    if (mode_of(e_.op()) == DivisionMode::Euclid) return {};
    return first_of({&Division::within_one_period, &Division::take_out_multiples,
                     &Division::make_positive, &Division::cancel_factor, &Division::unnest});
  }

 private:
  Expr first_of(std::initializer_list<std::optional<Sum> (Division::*)()> steps) {
    for (const auto step : steps) {
      if (const std::optional<Sum> result = (this->*step)()) return to_expr(e_.arena(), *result);
    }
    return {};
  }

  bool wants_remainder() const { return is_remainder(e_.op()); }

  /// The same operation on other operands.
  std::optional<Sum> divide(const Sum& dividend, Wide divisor) const {
    if (!dividend.is_valid() || !fits_64_bits(divisor)) return std::nullopt;
    return Sum(binary(e_.op(), to_expr(e_.arena(), dividend), static_cast<int64_t>(divisor)));
  }

  /// truncdiv(y - x, 4) is -truncdiv(x - y, 4).
  std::optional<Sum> mirror() {
    if (dividend_.by_weight().front().coefficient > 0) return std::nullopt;
    const std::optional<Sum> mirrored = divide(dividend_.scaled(-1), divisor_);
    return mirrored ? std::optional(mirrored->scaled(-1)) : std::nullopt;
  }

  /// truncmod(4 * x + 2, 8) is truncmod(2 * x + 1, 4) * 2.
  std::optional<Sum> divide_through() {
    Wide common = gcd(divisor_, dividend_.constant());
    for (const Term& term : dividend_.terms()) common = gcd(common, term.coefficient);
    if (common == 1) return std::nullopt;
    Sum reduced = split_multiples(dividend_, common).quotient;
    const std::optional<Sum> result =
        divide(reduced.add(dividend_.constant() / common), divisor_ / common);
    return result && wants_remainder() ? result->scaled(common) : result;
  }

  /// (x + 8) % 4 is x, for x in [0, 3].
  std::optional<Sum> within_one_period() {
    const auto quotient = common_quotient(range_of(context_, e_[0]), divisor_);
    if (!quotient) return std::nullopt;
    return wants_remainder() ? Sum(dividend_).add(-*quotient * divisor_) : Sum({}, *quotient);
  }

  /// (9 * x + y - 1) // 4 is 2 * x + (x + y + 3) // 4 - 1.
  std::optional<Sum> take_out_multiples() {
    std::vector<Term> terms;
    for (const auto& [atom, coefficient] : dividend_.terms()) {
      if (std::abs(coefficient) >= divisor_) terms.push_back({atom, coefficient / divisor_});
    }
    const Sum whole(std::move(terms), floor_div(dividend_.constant(), divisor_));
    if (whole.size() == 0 && whole.constant() == 0) return std::nullopt;
    std::optional<Sum> result = divide(Sum(dividend_).add(whole, -divisor_), divisor_);
    if (result && !wants_remainder()) result->add(whole);
    return result;
  }

  /// (1 - x) // 2 is -(x // 2), and (1 - x) % 2 is 1 - x % 2.
  std::optional<Sum> make_positive() {
    if (dividend_.by_weight().front().coefficient > 0) return std::nullopt;
    const std::optional<Sum> mirrored = divide(dividend_.scaled(-1).add(divisor_ - 1), divisor_);
    if (!mirrored) return std::nullopt;
    return mirrored->scaled(-1).add(wants_remainder() ? divisor_ - 1 : 0);
  }

  /// For y in [0, 3], (4 * x + y) // 8 is x // 2, and (4 * x + y) % 8 is x % 2 * 4 + y.
  std::optional<Sum> cancel_factor() {
    const std::optional<Digits> digits = split_digits(context_, dividend_, divisor_);
    if (!digits) return std::nullopt;
    std::optional<Sum> result = divide(digits->high, floor_div(divisor_, digits->base));
    if (result && wants_remainder()) result = result->scaled(digits->base).add(digits->low);
    return result;
  }

  std::optional<Sum> unnest() {
    for (const Term& term : dividend_.by_weight()) {
      if (!divides_by_constant(term.atom)) continue;
      const Sum inner(term.atom[0]);
      if (inner.size() + dividend_.size() > max_terms_to_unnest) continue;
      auto result = wants_remainder() ? drop_remainder(term, inner) : merge_quotient(term, inner);
      if (result) return result;
    }
    return std::nullopt;
  }

  /// (x % 8 + y) % 4 is (x + y) % 4, whatever the inner mode.
  std::optional<Sum> drop_remainder(const Term& term, const Sum& inner) const {
    const Wide period = Wide{term.coefficient} * term.atom[1].int_value();
    if (!is_remainder(term.atom.op()) || floor_mod(period, divisor_) != 0) return std::nullopt;
    return divide(dividend_.without(term.atom).add(inner, term.coefficient), divisor_);
  }

  /// (x // 2 + y) // 4 is (x + 2 * y) // 8.
  std::optional<Sum> merge_quotient(const Term& term, const Sum& inner) const {
    if (term.atom.op() != Op::FloorDiv || std::abs(term.coefficient) != 1) return std::nullopt;
    const Wide inner_divisor = term.atom[1].int_value();
    Sum merged = dividend_.without(term.atom).scaled(inner_divisor);
    merged.add(inner, term.coefficient).add(term.coefficient > 0 ? 0 : inner_divisor - 1);
    return divide(merged, inner_divisor * divisor_);
  }

  Context& context_;
  Expr e_;
  Sum dividend_;
  int64_t divisor_;
};

}  // namespace

Expr reduce_division(Context& context, Expr e) {
  return Division(context, e).reduce();
}

std::optional<Digits> split_digits(Context& context, const Sum& sum, Wide multiple) {
  Wide base = multiple;
  Wide tried = 0;
  for (const Term& term : sum.by_weight()) {
    base = gcd(base, term.coefficient);
    if (base == 1) break;
    if (std::exchange(tried, base) == base) continue;
    auto [high, low] = split_multiples(sum, base);
    if (const auto carry = common_quotient(range_of(context, low), base)) {
      return Digits{base, high.add(*carry), low.add(-*carry * base)};
    }
  }
  return std::nullopt;
}

}  // namespace tilesmith::arith
