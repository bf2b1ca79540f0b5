#include "oracle/equivalence/fingerprints.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "oracle/equivalence/integers.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

constexpr std::array reducing_ops = {Op::Add, Op::Mul, Op::Min, Op::Max};
constexpr size_t type_count = static_cast<size_t>(Type::Index) + 1;

/// Nearly all the time goes here. The product of two scrambled words is as good as a hash of both,
/// and the rest makes `a * 1` be `a`.
template <class Words>
[[gnu::always_inline]] inline void add_product(const Word* a, const Word* b, const Word* total,
                                               Word* out, Word one, Word key) {
  Words x;
  Words y;
  Words sum{};
  std::memcpy(&x, a, sizeof x);
  std::memcpy(&y, b, sizeof y);
  if (total != nullptr) std::memcpy(&sum, total, sizeof sum);
  sum += x + y - one;
  for (Words* factor : {&x, &y}) {
    *factor = (*factor - one) * key;
    *factor = (*factor ^ (*factor >> 32U)) * key;
    *factor ^= *factor >> 29U;
  }
  sum += x * y;
  std::memcpy(out, &sum, sizeof sum);
}

/// `totals` may be null.
TILESMITH_WIDE void add_products(const Word* a, const Word* b, const Word* totals, Word* out,
                                 int lanes, Word one, Word key) {
  int lane = 0;
  for (; lane + 8 <= lanes; lane += 8)
    add_product<EightWords>(a + lane, b + lane, totals != nullptr ? totals + lane : nullptr,
                            out + lane, one, key);
  for (; lane < lanes; ++lane)
    add_product<Word>(a + lane, b + lane, totals != nullptr ? totals + lane : nullptr, out + lane,
                      one, key);
}

/// The term that decides an integer reduction, whatever the others are.
std::optional<Word> decisive_term(Op op, Type type) {
  if (is_float(type) || op == Op::Add) return std::nullopt;
  return op == Op::Mul ? 0 : op == Op::Max ? greatest(type) : least(type);
}

}  // namespace

Fingerprints::Fingerprints(uint64_t seed)
    : hashes_(seed),
      negation_{hashes_.key(Op::Neg, Type::F32, 1), hashes_.key(Op::Neg, Type::F32)} {
  for (const Type type : {Type::F32, Type::F64}) {
    ones_[width_of(type)] = word_of(type, 1);
    minus_zeros_[width_of(type)] = word_of(type, -0.0);
  }
  for (const Op op : reducing_ops) {
    for (size_t number = 0; number < type_count; ++number) {
      const Type type = computed_as(static_cast<Type>(number));
      Word neutral = op == Op::Mul   ? 1
                     : op == Op::Add ? 0
                     : op == Op::Min ? greatest(type)
                                     : least(type);
      if (is_float(type))
        neutral = word_of(type, op == Op::Min   ? infinity
                                : op == Op::Max ? -infinity
                                                : static_cast<double>(neutral));
      groups_.push_back({neutral, hashes_.key(op, type, 2)});
    }
  }
}

Fingerprints Fingerprints::over_reals(uint64_t seed, const std::set<Type>& given) {
  Fingerprints reals(seed);
  reals.field_.emplace(seed);
  reals.exact_types_ = {Type::F64};
  if (!given.empty() && !given.contains(Type::F64)) reals.exact_types_.insert(Type::F32);
  if (given.size() == 1) reals.exact_types_.insert(*given.begin());
  return reals;
}

const Hashes::Group& Fingerprints::group_of(Op op, Type type) const {
  return groups_[((std::ranges::find(reducing_ops, op) - reducing_ops.begin()) * type_count) +
                 static_cast<size_t>(type)];
}

// Zero is 0, as is a sum of no terms.
Word Fingerprints::word_of(Type floating, double value) const {
  if (field_ && std::isfinite(value)) return field_->element(value);
  if (std::isnan(value)) return hashes_.key(Op::Const, Type::Bool);
  const Word size = hashes_.scrambled(
      std::bit_cast<Word>(std::abs(value)),
      hashes_.key(Op::Const, std::isinf(value) ? Type::F32 : computed_as(floating)));
  return std::signbit(value) ? negated(size) : size;
}

Array Fingerprints::words_for(const Tensor& given) const {
  if (given.role == Role::Const && given.values) return words_of(*given.values);
  const Array words = new_words(element_count(given.shape));
  const Word key = mix_text(hashes_.key(Op::Load, given.type), given.name.str()) | 1U;
  for (Word offset = 0; Word& word : words_in(words)) word = hashes_.of(offset++, key);
  return words;
}

void Fingerprints::apply(const LaneOperation& operation, LaneOperands operands,
                         LaneValue& result) const {
  using Kind = LaneOperation::Kind;
  const auto [kind, op, type, from, lanes] = operation;
  if (field_ && is_float(type) && in_field(operation, operands, result)) return;
  if (op == Op::MulAdd && type == Type::I32)
    return add_byte_products(hashes_, group_of(Op::Add, type), operands, lanes, result);
  if (op == Op::MulAdd) {
    return add_products(operands[0]->words, operands[1]->words, operands[2]->words, result.own,
                        lanes, ones_[width_of(type)], group_of(Op::Mul, type).inverse);
  }
  if (op == Op::Select) {
    for (int lane = 0; lane < lanes; ++lane)
      result.own[lane] = hashes_.chosen(operands[0]->words[lane], operands[1]->words[lane],
                                        operands[2]->words[lane]);
    if (!is_float(type)) apply_to_integers(hashes_, operation, operands, result);
    return;
  }
  if (kind == Kind::Search || kind == Kind::MergeSearches) {
    search(operation, operands, result);
  } else if (kind == Kind::Reduce || (is_float(type) && (op == Op::Min || op == Op::Max))) {
    reduce(operation, operands, result);
  } else if (!is_float(type) && !is_float(from)) {
    return apply_to_integers(hashes_, operation, operands, result);
  } else if (op == Op::Cast) {
    convert(operation, operands, result);
  } else {
    on_floats(operation, operands, result);
  }
  if (!is_float(type)) bound_by_type(type, lanes, result);
}

void Fingerprints::reduce(const LaneOperation& operation, LaneOperands operands,
                          LaneValue& result) const {
  const auto [kind, op, type, from, lanes] = operation;
  if (op == Op::Add && is_float(type)) {
    // A sum may lose the sign of a zero.
    const Word minus_zero = minus_zeros_[width_of(type)];
    return each_lane(operands, lanes, result,
                     [&](Word a, Word b) { return a + (b == minus_zero ? 0 : b); });
  }
  const Hashes::Group& group = group_of(op, type);
  const std::optional<Word> decisive = decisive_term(op, type);
  each_lane(operands, lanes, result, [&](Word a, Word b) {
    return a == decisive || b == decisive ? *decisive : hashes_.combined(a, b, group);
  });
}

// The index is the sum of a hash of each term with its place, and of one of the best term. Each
// step takes the old best out again, so the index is right only if the best was kept rightly beside
// it.
void Fingerprints::search(const LaneOperation& operation, LaneOperands operands,
                          LaneValue& result) const {
  const auto [kind, op, type, terms, lanes] = operation;
  reduce({LaneOperation::Kind::Reduce, op, terms, terms, lanes},
         std::array{operands[1], operands[3]}, result);
  const Word key = hashes_.key(op, computed_as(terms), 3);
  const auto seal = [&, neutral = group_of(op, terms).neutral](Word best) {
    return hashes_.scrambled(best - neutral, key);
  };
  for (int lane = 0; lane < lanes; ++lane) {
    const auto at = [&](size_t operand) { return operands[operand]->words[lane]; };
    const Word added = kind == LaneOperation::Kind::Search ? hashes_.ordered(at(3), at(2), key)
                                                           : at(2) - seal(at(3));
    result.own[lane] = at(0) - seal(at(1)) + added + seal(result.own[lane]);
  }
}

void Fingerprints::convert(const LaneOperation& operation, LaneOperands operands,
                           LaneValue& result) const {
  const auto [kind, op, type, from, lanes] = operation;
  const Word key = hashes_.key(Op::Cast, type, from == Type::F64 ? 4 : is_float(from) ? 3 : 2);
  const bool is_exact = is_float(from) && is_float(type) &&
                        (from == type || computed_as(from) == type || exact_types_.contains(type));
  for (int lane = 0; lane < lanes; ++lane) {
    const Word x = operands[0]->words[lane];
    Word& word = result.own[lane];
    if (is_exact) {
      word = x;
    } else if (is_float(from)) {
      word = !is_float(type)              ? hashes_.of(x, key)
             : x == ones_[width_of(from)] ? ones_[width_of(type)]
                                          : hashes_.scrambled(x, key);
    } else if (operands[0]->bounds_at(lane).is_point()) {
      word = word_of(type, integer_to_float(from, type, static_cast<int64_t>(x)));
    } else {
      // One word may be a negative i64 or a large u64.
      word = hashes_.of(
          x, operands[0]->bounds_at(lane).high > INT64_MAX ? hashes_.key(Op::Cast, type, 5) : key);
    }
  }
}

void Fingerprints::on_floats(const LaneOperation& operation, LaneOperands operands,
                             LaneValue& result) const {
  const auto [kind, op, type, from, lanes] = operation;
  const auto key_of = [&](Op own) { return hashes_.key(own, computed_as(from)); };
  const auto each = [&](auto function) { each_lane(operands, lanes, result, function); };
  const Word key = key_of(op == Op::Sub  ? Op::Add
                          : op == Op::Gt ? Op::Lt
                          : op == Op::Ge ? Op::Le
                          : op == Op::Ne ? Op::Eq
                                         : op);
  switch (op) {
    case Op::Neg: return each([&](Word a, Word) { return negated(a); });
    case Op::Abs:
      return each([&](Word a, Word) { return hashes_.of(std::min(a, negated(a)), key); });
    case Op::Gt:
    case Op::Ge: return each([&](Word a, Word b) { return hashes_.ordered(b, a, key); });
    case Op::Lt:
    case Op::Le: return each([&](Word a, Word b) { return hashes_.ordered(a, b, key); });
    case Op::Eq: return each([&](Word a, Word b) { return hashes_.symmetric(a, b, key); });
    case Op::Ne: return each([&](Word a, Word b) { return 1 - hashes_.symmetric(a, b, key); });
    case Op::Add: each([&](Word a, Word b) { return hashes_.symmetric(a, b, key); }); break;
    case Op::Sub:
      each([&](Word a, Word b) { return b == 0 ? a : hashes_.symmetric(a, negated(b), key); });
      break;
    case Op::Mul:
    case Op::Fma:
      add_products(operands[0]->words, operands[1]->words, nullptr, result.own, lanes,
                   ones_[width_of(type)], group_of(Op::Mul, type).inverse);
      for (int lane = 0; op == Op::Fma && lane < lanes; ++lane)
        result.own[lane] = hashes_.ordered(result.own[lane], operands[2]->words[lane], key);
      break;
    default: each([&](Word a, Word b) { return hashes_.ordered(a, b, key); });
  }
  // A result that is one of its operands needs no rounding.
  const Word rounding = hashes_.key(Op::Cast, type, 3);
  for (int lane = 0; is_half(type) && !field_ && lane < lanes; ++lane) {
    Word& word = result.own[lane];
    if (word != operands.front()->words[lane] && word != operands.back()->words[lane])
      word = hashes_.scrambled(word, rounding);
  }
}

bool Fingerprints::in_field(const LaneOperation& operation, LaneOperands operands,
                            LaneValue& result) const {
  const int lanes = operation.lanes;
  const Word* a = operands.front()->words;
  const Word* b = operands.back()->words;
  const auto is = [&](const Word* x, const Word* y, const Word* addend) {
    field_->multiply_add(x, y, addend, result.own, lanes);
    return true;
  };
  std::array<Word, max_lanes> other;
  const auto all = [&](Word word) { return std::fill_n(other.data(), lanes, word) - lanes; };
  static constexpr std::array<Word, max_lanes> zeros = {};
  switch (operation.op) {
    case Op::Fma:
    case Op::MulAdd: return is(a, operands[1]->words, b);
    case Op::Neg: return is(a, all(field_->minus_one()), zeros.data());
    case Op::Add: return is(a, all(1), b);
    case Op::Sub: return is(b, all(field_->minus_one()), a);
    case Op::Mul: return is(a, b, zeros.data());
    case Op::Div:
      field_->invert(b, other.data(), lanes);
      is(a, other.data(), zeros.data());
      for (int lane = 0; lane < lanes; ++lane) {
        if (b[lane] == 0) result.own[lane] = hashes_.of(a[lane], hashes_.key(Op::Div, Type::F64));
      }
      return true;
    default: return false;
  }
}

}  // namespace tilesmith::oracle
