#include "oracle/equivalence/integers.h"

#include <algorithm>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

using Huge = __int128;

/// A hash is this near to 0 once in 2^47 times, so such a word is a number.
constexpr Word small_word = 1U << 16U;
/// A greater multiple of a word could lose too many of its bits.
constexpr Bounds linear_products = {-(Huge{1} << 32U), Huge{1} << 32U};
/// Beyond these an integer wraps at once, so that bounds never overflow.
constexpr Bounds tracked = {-(Huge{1} << 96U), Huge{1} << 96U};

Bounds exactly(Type type, int64_t value) {
  const Huge number = type == Type::U64 ? Huge{static_cast<Word>(value)} : Huge{value};
  return {number, number};
}

Bounds around(std::initializer_list<Huge> values) {
  return {std::min(values), std::max(values)};
}

Huge floor_of(Huge a, Huge positive) {
  return (a / positive) - (a % positive < 0 ? 1 : 0);
}

Huge saturated_product(Huge a, Huge b) {
  Huge product = 0;
  return __builtin_mul_overflow(a, b, &product) ? 2 * tracked.high : product;
}

/// One operation, on a run of lanes whose operands have the same bounds.
class IntegerRun {
 public:
  IntegerRun(const Hashes& hashes, const LaneOperation& operation, LaneOperands operands, Word* out,
             int first, int count)
      : hashes_(hashes),
        operation_(operation),
        a_(operands.front()->bounds_at(first)),
        b_(operands.back()->bounds_at(first)),
        x_(operands.front()->words + first),
        y_(operands.back()->words + first),
        out_(out + first),
        count_(count) {}

  Bounds result() {
    const Type type = operation_.type;
    Bounds bounds;
    if (operation_.kind == LaneOperation::Kind::Assume) {
      bounds = first(assumed());
    } else if (a_.is_point() && b_.is_point()) {
      bounds = of_numbers();
    } else {
      bounds = operation_.kind == LaneOperation::Kind::Wrap ? wrap(a_, x_) : of_words();
    }
    if (type == Type::Index) {
      const Bounds whole = bounds_of(type);
      bounds = {std::clamp(bounds.low, whole.low, whole.high),
                std::clamp(bounds.high, whole.low, whole.high)};
    }
    if (!tracked.holds(bounds)) bounds = wrap(tracked, out_);
    if (bounds.is_point()) std::fill_n(out_, count_, static_cast<Word>(bounds.low));
    return bounds;
  }

 private:
  Bounds with(Bounds bounds, auto function) {
    for (int lane = 0; lane < count_; ++lane) out_[lane] = function(x_[lane], y_[lane]);
    return bounds;
  }
  Bounds first(Bounds bounds) {
    return with(bounds, [](Word x, Word) { return x; });
  }
  Word key(Op op) const { return hashes_.key(op, Type::Index); }
  /// For a hash of both words. One word may be a negative i64 or a large u64, which then hash
  /// apart.
  Word key_of_pair(Op op) const {
    return hashes_.key(op, Type::Index, std::max(a_.high, b_.high) > INT64_MAX ? 2 : 1);
  }
  /// Whether the difference of the words tells that of the values, which may be 2^64 more or less.
  bool has_exact_difference() const {
    return bounds_of(Type::I64).holds({a_.low - b_.high - 1, a_.high - b_.low + 1});
  }

  /// Where the comparison cannot hold, the value is not used, and any bounds will do.
  Bounds assumed() const {
    const Op op = operation_.op;
    Bounds bounds = a_;
    if (op == Op::Lt || op == Op::Le || op == Op::Eq)
      bounds.high = std::min(a_.high, b_.high - (op == Op::Lt ? 1 : 0));
    if (op == Op::Gt || op == Op::Ge || op == Op::Eq)
      bounds.low = std::max(a_.low, b_.low + (op == Op::Gt ? 1 : 0));
    if (op == Op::Ne && b_.is_point())
      bounds = {a_.low + (a_.low == b_.low ? 1 : 0), a_.high - (a_.high == b_.low ? 1 : 0)};
    return bounds.low <= bounds.high ? bounds : a_;
  }

  Bounds of_numbers() const {
    const auto [kind, op, type, from, lanes] = operation_;
    const int64_t x = wrapped(from, static_cast<Word>(a_.low));
    const int64_t y = wrapped(from, static_cast<Word>(b_.low));
    return exactly(type, op == Op::Cast ? integer_to_integer(from, type, x)
                                        : *integer_operation(
                                              op, from == Type::Index ? Type::I64 : from, x, y));
  }

  Bounds wrap(Bounds bounds, const Word* words) {
    const Bounds whole = bounds_of(operation_.type);
    const Huge period = whole.high - whole.low + 1;
    const Huge shift = whole.holds(bounds) || size_of(operation_.type) == 8
                           ? 0
                           : floor_of(bounds.low - whole.low, period) * period;
    const Bounds shifted = {bounds.low - shift, bounds.high - shift};
    const bool fits = whole.holds(shifted);
    const Word own = hashes_.key(Op::Cast, operation_.type, 1);
    for (int lane = 0; lane < count_; ++lane)
      out_[lane] = fits ? words[lane] - static_cast<Word>(shift) : hashes_.of(words[lane], own);
    return fits ? shifted : whole;
  }

  Bounds of_words() {
    switch (const Op op = operation_.op) {
      case Op::Cast: return converted();
      case Op::Neg: return with({-a_.high, -a_.low}, [](Word x, Word) { return -x; });
      case Op::Not: return with({1 - a_.high, 1 - a_.low}, [](Word x, Word) { return 1 - x; });
      case Op::Add: return with({a_.low + b_.low, a_.high + b_.high}, std::plus());
      case Op::Sub: return with({a_.low - b_.high, a_.high - b_.low}, std::minus());
      case Op::Mul: return product();
      case Op::Abs: return magnitude();
      case Op::And:
      case Op::Min: return extremum(/*is_least=*/true);
      case Op::Or:
      case Op::Max: return extremum(/*is_least=*/false);
      case Op::Eq:
      case Op::Ne: return equality(op == Op::Eq);
      default: return is_bitwise(op) ? bitwise(op) : is_comparison(op) ? order(op) : division(op);
    }
  }

  /// From here on the second operand is a number.
  void set_second(Huge number) {
    b_ = {number, number};
    numbers_.fill(static_cast<Word>(number));
    y_ = numbers_.data();
  }

  Bounds converted() {
    if (operation_.type == Type::Bool) {
      set_second(0);
      return equality(false);
    }
    if (operation_.type != Type::Index || a_.high <= INT64_MAX) return first(a_);
    set_second(INT64_MAX);
    return extremum(/*is_least=*/true);
  }

  Bounds product() {
    const Bounds bounds =
        around({saturated_product(a_.low, b_.low), saturated_product(a_.low, b_.high),
                saturated_product(a_.high, b_.low), saturated_product(a_.high, b_.high)});
    const auto is_plain_factor = [&](Bounds factor) {
      return factor.is_point() && (linear_products.holds(bounds) || Bounds{-1, 1}.holds(factor));
    };
    if (is_plain_factor(a_) || is_plain_factor(b_)) return with(bounds, std::multiplies());
    return with(bounds,
                [&, own = key(Op::Mul)](Word x, Word y) { return hashes_.symmetric(x, y, own); });
  }

  Bounds bitwise(Op op) {
    Bounds bounds = bounds_of(operation_.type);
    for (const Bounds& mask : {a_, b_}) {
      if (op == Op::BitAnd && mask.low >= 0) bounds = {0, std::min(bounds.high, mask.high)};
    }
    return with(bounds, [&, own = hashes_.key(op, operation_.type)](Word x, Word y) {
      return op <= Op::BitXor ? hashes_.symmetric(x, y, own) : hashes_.ordered(x, y, own);
    });
  }

  /// `min(d, 0)`, which is `d + min(-d, 0)`.
  Word below_zero(Word d, Word own) const {
    return d < -d ? hashes_.scrambled(d, own) : d + hashes_.scrambled(-d, own);
  }

  Bounds magnitude() {
    if (a_.low >= 0) return first(a_);
    if (a_.high <= 0) return with({-a_.high, -a_.low}, [](Word x, Word) { return -x; });
    return with({0, std::max(-a_.low, a_.high)},
                [&, own = key(Op::Min)](Word x, Word) { return x - (2 * below_zero(x, own)); });
  }

  Bounds extremum(bool is_least) {
    const Bounds bounds = is_least ? Bounds{std::min(a_.low, b_.low), std::min(a_.high, b_.high)}
                                   : Bounds{std::max(a_.low, b_.low), std::max(a_.high, b_.high)};
    const bool is_exact = has_exact_difference();
    const auto least_of = [&, own = is_exact ? key(Op::Min) : key_of_pair(Op::Min)](Word x,
                                                                                    Word y) {
      if (a_.high <= b_.low || x == y) return x;
      if (b_.high <= a_.low) return y;
      if (!is_exact) return hashes_.symmetric(x, y, own);
      if (is_small(x - y)) return static_cast<int64_t>(x - y) < 0 ? x : y;
      return y + below_zero(x - y, own);
    };
    return with(bounds,
                [&](Word x, Word y) { return is_least ? least_of(x, y) : x + y - least_of(x, y); });
  }

  static bool is_small(Word word) { return word + small_word < 2 * small_word; }

  Bounds equality(bool wanted) {
    if (a_.high < b_.low || b_.high < a_.low) return wanted ? Bounds{0, 0} : Bounds{1, 1};
    // At the end of a range it is an inequality.
    if (b_.is_point() && (a_.low == b_.low || a_.high == b_.low))
      return order(a_.low == b_.low ? (wanted ? Op::Le : Op::Gt) : (wanted ? Op::Ge : Op::Lt));
    if (a_.is_point() && (b_.low == a_.low || b_.high == a_.low))
      return order(b_.low == a_.low ? (wanted ? Op::Ge : Op::Lt) : (wanted ? Op::Le : Op::Gt));
    return with({0, 1}, [&, own = key(Op::Eq)](Word x, Word y) {
      const Word equal = is_small(x - y) ? Word{x == y} : hashes_.of(std::min(x - y, y - x), own);
      return wanted ? equal : 1 - equal;
    });
  }

  /// Each is `d < 0`, which is the negation of `-d - 1 < 0`.
  Bounds order(Op op) {
    if (op == Op::Gt || op == Op::Ge) {
      std::swap(a_, b_);
      std::swap(x_, y_);
    }
    const int slack = op == Op::Le || op == Op::Ge ? 1 : 0;
    const Bounds d = {a_.low - b_.high - slack, a_.high - b_.low - slack};
    if (d.high < 0 || d.low >= 0) return d.high < 0 ? Bounds{1, 1} : Bounds{0, 0};
    if (!has_exact_difference()) {
      return with({0, 1}, [&, own = key_of_pair(Op::Lt)](Word x, Word y) -> Word {
        if (x == y) return slack;
        return slack == 0 ? hashes_.ordered(x, y, own) : 1 - hashes_.ordered(y, x, own);
      });
    }
    return with({0, 1}, [&, own = key(Op::Lt)](Word x, Word y) {
      const Word word = x - y - slack;
      if (d.high - d.low == 1) return -word;
      const bool is_high = static_cast<int64_t>(word) < 0;
      return is_small(word) ? Word{is_high}
             : is_high      ? hashes_.of(word, own)
                            : 1 - hashes_.of(~word, own);
    });
  }

  Bounds division(Op op) {
    const bool wants_quotient = op == Op::FloorDiv || op == Op::TruncDiv || op == Op::EucDiv;
    const bool truncates = op == Op::TruncDiv || op == Op::TruncMod;
    if (a_.is(0) || b_.is(0)) return wants_quotient ? Bounds{0, 0} : first(a_);
    if (b_.is(1) || b_.is(-1)) return wants_quotient ? product() : Bounds{0, 0};
    if (b_.is_point() && b_.low < 0) return by_negative_constant(op, wants_quotient);
    const bool floors = b_.low > 0 && (a_.low >= 0 || !truncates);
    if (floors && b_.is_point()) return by_constant(wants_quotient, b_.low);

    const Huge largest = std::max(-a_.low, a_.high);
    const Huge smallest_divisor = std::max({b_.low, -b_.high, Huge{0}});
    const bool is_natural = a_.low >= 0 && b_.low >= 0;
    if (largest < smallest_divisor && (truncates || is_natural))
      return wants_quotient ? Bounds{0, 0} : first(a_);
    Huge most = std::max(-b_.low, b_.high) - 1;
    if (wants_quotient) {
      most = (largest / std::max<Huge>(smallest_divisor, 1)) + (truncates || is_natural ? 0 : 1);
    } else if (truncates || is_natural) {
      most = smallest_divisor == 0 ? largest : std::min(most, largest);
    } else if (smallest_divisor == 0) {
      most = std::max(most, largest);
    }
    const bool is_never_negative =
        is_natural || (!wants_quotient && (floors || (truncates && a_.low >= 0) ||
                                           (op == Op::EucMod && smallest_divisor > 0)));
    const Word own =
        key_of_pair(floors || is_natural ? (wants_quotient ? Op::FloorDiv : Op::FloorMod) : op);
    return with({is_never_negative ? 0 : -most, most},
                [&](Word x, Word y) { return hashes_.ordered(x, y, own); });
  }

  /// With `c` positive, `a // -c` is `-((a + c - 1) // c)`, and `a % -c` is `(a + c - 1) % c - (c -
  /// 1)`.
  Bounds by_negative_constant(Op op, bool wants_quotient) {
    const Huge bias = op == Op::FloorDiv || op == Op::FloorMod ? -b_.low - 1 : 0;
    set_second(-b_.low);
    a_ = with({a_.low + bias, a_.high + bias},
              [&](Word x, Word) { return x + static_cast<Word>(bias); });
    x_ = out_;
    const Bounds bounds = division(op);
    if (wants_quotient) return with({-bounds.high, -bounds.low}, [](Word x, Word) { return -x; });
    return with({bounds.low - bias, bounds.high - bias},
                [&](Word x, Word) { return x - static_cast<Word>(bias); });
  }

  /// The dividend first loses the multiples of the divisor that it is sure to hold, as it may have
  /// gained some to make it positive.
  Bounds by_constant(bool wants_quotient, Huge divisor) {
    const Bounds quotients = {floor_of(a_.low, divisor), floor_of(a_.high, divisor)};
    const Huge sure = quotients.low * divisor;
    const auto d = static_cast<Word>(divisor);
    if (quotients.is_point())
      return wants_quotient ? quotients : with({a_.low - sure, a_.high - sure}, [&](Word x, Word) {
        return x - static_cast<Word>(sure);
      });
    return with(wants_quotient ? quotients : Bounds{0, divisor - 1},
                [&, own = key(wants_quotient ? Op::FloorDiv : Op::FloorMod)](Word x, Word) {
                  return hashes_.ordered(x - static_cast<Word>(sure), d, own) +
                         (wants_quotient ? static_cast<Word>(quotients.low) : 0);
                });
  }

  const Hashes& hashes_;
  const LaneOperation& operation_;
  Bounds a_;
  Bounds b_;
  const Word* x_;
  const Word* y_;
  Word* out_;
  int count_;
  std::array<Word, max_lanes> numbers_;
};

/// Where a word is a number, that is all that the integer can be.
void notice_numbers(int lanes, LaneValue& value) {
  for (int lane = 0; lane < lanes; ++lane) {
    const auto number = static_cast<int64_t>(value.words[lane]);
    if (value.words[lane] + small_word >= 2 * small_word) continue;
    const Bounds bounds = value.bounds_at(lane);
    if (bounds.is_point() || !bounds.holds({number, number})) continue;
    value.bounds.resize(lanes, bounds);
    value.bounds[lane] = {number, number};
  }
}

void choose_bounds(LaneOperands operands, int lanes, LaneValue& result) {
  result.bounds.resize(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    const Word condition = operands[0]->words[lane];
    const Bounds a = operands[condition == 0 ? 2 : 1]->bounds_at(lane);
    const Bounds b = operands[condition == 1 ? 1 : 2]->bounds_at(lane);
    result.bounds[lane] = {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
}

TILESMITH_WIDE void add_byte_words(Hashes hashes, Hashes::Group sums, const Word* a, const Word* b,
                                   const Word* totals, Word* out, int lanes) {
  const Word key = hashes.key(Op::Mul, Type::Index);
  std::array<Word, max_lanes> added;
  for (int lane = 0; lane < lanes; ++lane) {
    const bool has_number = std::min(a[lane] + small_word, b[lane] + small_word) < 2 * small_word;
    const Word hash = hashes.symmetric(a[lane], b[lane], key);
    added[lane] = hashes.combined(totals[lane], has_number ? a[lane] * b[lane] : hash, sums);
  }
  std::copy_n(added.begin(), lanes, out);
}

}  // namespace

Bounds bounds_of(Type integer) {
  return {exactly(integer, least(integer)).low, exactly(integer, greatest(integer)).high};
}

void bound_by_type(Type integer, int lanes, LaneValue& value) {
  value.bounds.assign(1, bounds_of(integer));
  notice_numbers(lanes, value);
}

void add_byte_products(const Hashes& hashes, const Hashes::Group& sums, LaneOperands operands,
                       int lanes, LaneValue& result) {
  add_byte_words(hashes, sums, operands[0]->words, operands[1]->words, operands[2]->words,
                 result.own, lanes);
  bound_by_type(Type::I32, lanes, result);
}

void apply_to_integers(const Hashes& hashes, const LaneOperation& operation, LaneOperands operands,
                       LaneValue& result) {
  using Kind = LaneOperation::Kind;
  const int lanes = operation.lanes;
  if (operation.kind == Kind::Known || operation.kind == Kind::Loaded) {
    result.words = operands[0]->words;
    if (operation.kind == Kind::Loaded) return bound_by_type(operation.type, lanes, result);
    result.bounds.resize(std::equal(result.words + 1, result.words + lanes, result.words) ? 1
                                                                                          : lanes);
    for (size_t lane = 0; lane < result.bounds.size(); ++lane)
      result.bounds[lane] = exactly(operation.type, static_cast<int64_t>(result.words[lane]));
    return;
  }
  if (operation.op == Op::Select) {
    choose_bounds(operands, lanes, result);
  } else {
    const bool are_alike =
        operands.front()->bounds.size() == 1 && operands.back()->bounds.size() == 1;
    result.bounds.resize(are_alike ? 1 : lanes);
    for (int lane = 0; lane < std::ssize(result.bounds); ++lane)
      result.bounds[lane] =
          IntegerRun(hashes, operation, operands, result.own, lane, are_alike ? lanes : 1).result();
  }
  notice_numbers(lanes, result);
}

}  // namespace tilesmith::oracle
