#include "oracle/semantics/reduction.h"

namespace tilesmith::oracle {
namespace {

/// The finite, non-zero `value` is `odd` times two to the power `exponent`, but for its sign.
struct Factored {
  uint64_t odd;
  int exponent;
};

Factored factored(double value) {
  constexpr uint64_t hidden_bit = uint64_t{1} << 52U;
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const auto biased = static_cast<int>(bits >> 52U);
  const uint64_t significand = (bits & (hidden_bit - 1)) | (biased > 0 ? hidden_bit : 0);
  const int zeros = std::countr_zero(significand);
  return {.odd = significand >> zeros, .exponent = std::max(biased, 1) - 1075 + zeros};
}

/// (1 + u)^n - 1, or a little more: the relative error after n roundings to the type.
double relative_error(Type type, double roundings) {
  // The second factor allows for f16 and bf16 being rounded by way of f32, and for this function's
  // own rounding.
  const double unit = spacing(type, 1) / 2 * (1 + 0x1p-12);
  const double first_order = roundings * unit;
  return first_order < 0x1p-4 ? first_order / (1 - first_order) : std::expm1(first_order);
}

Op step_of(Reducer reducer) {
  switch (reducer) {
    case Reducer::Sum: return Op::Add;
    case Reducer::Prod: return Op::Mul;
    case Reducer::Maximum:
    case Reducer::ArgMax: return Op::Max;
    default: return Op::Min;
  }
}

}  // namespace

void FloatSum::add(const Enclosure& given) {
  const Enclosure term = before_rounding(type_, given);
  may_be_nan_ |= term.nan;
  on_edge_ |= term.on_edge;
  if (!term.has_numbers()) {
    certain_ = NAN;
  } else if (term.has_infinity()) {
    if (term.is_point()) certain_ += term.low;
    may_be_above_all_ |= term.high == infinity;
    may_be_below_all_ |= term.low == -infinity;
    // The other end is finite, and may help a partial sum to overflow the other way.
    if (term.low > -infinity) negative_ += std::max(-term.low, 0.0);
    if (term.high < infinity) positive_ += std::max(term.high, 0.0);
  } else if (!term.is_zero()) {
    positive_ += std::max(term.high, 0.0);
    negative_ += std::max(-term.low, 0.0);
    ++count_;
    grid_ = std::min(grid_, term.is_point() ? factored(term.low).exponent : off_grid);
    low_ += term.low;
    high_ += term.high;
    greatest_low_ = std::max(greatest_low_, term.low);
    least_high_ = std::min(least_high_, term.high);
  }
}

Enclosure FloatSum::result() const {
  if (std::isnan(certain_)) return {.nan = true};
  const double room =
      format_of(accumulator_).largest / (1 + relative_error(accumulator_, additions()));
  const bool above = may_be_above_all_ || positive_ > room;
  const bool below = may_be_below_all_ || negative_ > room;

  Enclosure sum;
  if (certain_ != 0) {
    sum = Enclosure::of(certain_);
  } else if (above || below) {
    sum = {.low = -infinity, .high = infinity};
  } else {
    sum = finite_result();
  }
  sum.nan = may_be_nan_ || (above && below);
  sum.on_edge = on_edge_;
  return sum;
}

Enclosure FloatSum::finite_result() const {
  const double reach = std::max(positive_, negative_);
  // On a grid that the accumulator holds all of, every partial sum is exact.
  const bool exact =
      count_ <= 1 ||
      (grid_ != off_grid && reach < std::ldexp(1.0, grid_ + format_of(accumulator_).precision));
  Enclosure sum{.low = low_, .high = high_};
  if (!exact) {
    // Each addition errs by at most u times its partial sum, or half a subnormal if it is fused.
    // The sums here were rounded once for each term, in double precision.
    const auto terms = static_cast<double>(count_);
    const double relative =
        relative_error(accumulator_, additions()) + relative_error(Type::F64, terms + 1);
    const double error = (reach * relative) + ((terms - 1) * spacing(accumulator_, 0));
    sum.low -= error;
    sum.high += error;
    // Terms of one sign never take a sum back towards zero.
    if (negative_ == 0) sum.low = std::max(sum.low, greatest_low_);
    if (positive_ == 0) sum.high = std::min(sum.high, least_high_);
  }
  sum = rounded(type_, rounded(accumulator_, sum));
  sum.forget_sign_of_zero();
  return sum;
}

void FloatProduct::add(const Enclosure& term) {
  on_edge_ |= term.on_edge;
  if (!term.has_numbers() || !exact_.has_numbers()) {
    exact_ = {.nan = true};
    return;
  }
  exact_ = exact_product(exact_, term);
  has_zero_ |= term.has_zero();
  has_infinity_ |= term.has_infinity();
  if (term.is_zero() || (term.is_point() && term.has_infinity())) return;

  const Enclosure size = enclose(Op::Abs, type_, term);
  count_ += 1;
  growth_ *= std::max(size.high, 1.0);
  shrinkage_ *= std::min(size.low, 1.0);
  odd_part_ *= term.is_point() ? static_cast<double>(factored(term.low).odd) : infinity;
}

Enclosure FloatProduct::result() const {
  if (!exact_.has_numbers()) return exact_;
  const Format format = format_of(accumulator_);
  const double tiny = spacing(accumulator_, 0);
  const double slack = relative_error(accumulator_, count_) + relative_error(Type::F64, 2);
  const bool overflows = growth_ * (1 + slack) > format.largest;
  const bool underflows =
      count_ > 1 && shrinkage_ < std::ldexp(tiny, format.precision) * (1 + slack);
  // An early infinity or zero would stay, where a later factor brings the exact product back.
  const bool comes_back = has_zero_ || shrinkage_ < 1;
  if ((overflows && comes_back) || (underflows && has_infinity_)) return Enclosure::anything();

  Enclosure product = exact_;
  const bool exact = count_ <= 1 || (odd_part_ < std::ldexp(1.0, format.precision) && !underflows);
  if (!exact && !product.is_zero()) {
    const double lost = underflows ? count_ * tiny * growth_ * (1 + slack) : 0;
    for (const double end : {exact_.low, exact_.high}) {
      if (std::isinf(end)) continue;
      const double away = std::copysign(lost, end);
      product.include((end * (1 + slack)) + away);
      product.include((end * std::max(1 - slack, 0.0)) - away);
    }
  }
  product = rounded(type_, rounded(accumulator_, product));
  product.forget_sign_of_zero();
  product.on_edge = on_edge_;
  return product;
}

FloatExtreme::FloatExtreme(Reducer reducer, Type type)
    : op_(step_of(reducer)),
      type_(type),
      result_(Enclosure::of(op_ == Op::Max ? -infinity : infinity)) {}

void FloatSearch::add(const Enclosure& term) {
  const int64_t index = count_++;
  if (first_nan_) return;
  if (!term.has_numbers()) {
    first_nan_ = {.value = index, .decided = !may_be_nan_};
    return;
  }
  may_be_nan_ |= term.nan;
  const Enclosure x = negate_ ? enclose(Op::Neg, type_, term) : term;
  if (index == 0 || x.low > best_low_) {
    contested_ = index > 0 && highest_ >= x.low;
    best_ = index;
    best_low_ = x.low;
  } else {
    contested_ |= x.high > best_low_;
  }
  highest_ = std::max(highest_, x.high);
}

Integer FloatSearch::result() const {
  return first_nan_.value_or(Integer{.value = best_, .decided = !contested_ && !may_be_nan_});
}

IntegerReduction::IntegerReduction(Reducer reducer, Type type)
    : reducer_(reducer), type_(type), op_(step_of(reducer)) {
  if (op_ == Op::Mul) total_.value = 1;
  if (op_ == Op::Max) total_.value = least(type);
  if (op_ == Op::Min) total_.value = greatest(type);
}

void IntegerReduction::add(Integer term) {
  const int64_t next = *integer_operation(op_, type_, total_.value, term.value);
  if (next != total_.value) last_change_ = count_;
  total_ = {.value = next, .decided = total_.decided && term.decided};
  ++count_;
}

Integer IntegerReduction::result() const {
  return {.value = finds_index(reducer_) ? last_change_ : total_.value, .decided = total_.decided};
}

}  // namespace tilesmith::oracle
