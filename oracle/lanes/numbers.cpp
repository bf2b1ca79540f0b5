#include "oracle/lanes/numbers.h"

#include <algorithm>
#include <cmath>

#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

TILESMITH_WIDE void fuse_f32(const Word* a, const Word* b, const Word* c, Word* out, int lanes) {
  const auto single = [](Word word) { return static_cast<float>(std::bit_cast<double>(word)); };
  for (int lane = 0; lane < lanes; ++lane)
    out[lane] =
        std::bit_cast<Word>(double{std::fma(single(a[lane]), single(b[lane]), single(c[lane]))});
}

/// Whether a search prefers `term` to `best`. Of two that tie, it takes the earlier.
bool is_preferred(Op op, Type type, int64_t term, int64_t best, bool is_earlier) {
  if (!is_float(type)) return term == best ? is_earlier : less(type, best, term) == (op == Op::Max);
  const double x = as_float(term);
  const double y = as_float(best);
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && (!std::isnan(y) || is_earlier);
  return x == y ? is_earlier : (y < x) == (op == Op::Max);
}

}  // namespace

void Numbers::apply(const LaneOperation& operation, LaneOperands operands,
                    LaneValue& result) const {
  using Kind = LaneOperation::Kind;
  const auto [kind, op, type, from, lanes] = operation;
  result.words = kind >= Kind::Assume ? operands[0]->words : result.own;
  if (kind >= Kind::Assume) return;
  const bool fuses = op == Op::Fma || op == Op::MulAdd;
  if (fuses && type == Type::F32)
    return fuse_f32(operands[0]->words, operands[1]->words, operands[2]->words, result.own, lanes);

  for (int lane = 0; lane < lanes; ++lane) {
    const auto at = [&](size_t operand) {
      return static_cast<int64_t>(operands[std::min(operand, operands.size() - 1)]->words[lane]);
    };
    const double a = as_float(at(0));
    const double b = as_float(at(1));
    Word& word = result.own[lane];
    if (kind >= Kind::Search) {
      word = at(is_preferred(op, from, at(3), at(1), at(2) < at(0)) ? 2 : 0);
    } else if (op == Op::Select) {
      word = at(at(0) != 0 ? 1 : 2);
    } else if (op == Op::Cast) {
      word = converted(from, type, at(0));
    } else if (is_float(type)) {
      word = as_bits(type, fuses ? fused(type, a, b, as_float(at(2))) : float_operation(op, a, b));
    } else if (fuses) {
      word = wrapped(
          type, (static_cast<Word>(at(0)) * static_cast<Word>(at(1))) + static_cast<Word>(at(2)));
    } else if (is_float(from)) {
      word = float_comparison(op, a, b) ? 1 : 0;
    } else {
      word = integer_operation(op, from, at(0), at(1)).value_or(0);
    }
  }
}

Array Numbers::values_of(const Array& words, Type type, const Shape& shape) {
  Array values(type, shape);
  for (int64_t i = 0; const Word word : words_in(words)) {
    is_float(type) ? values.set_float(i, std::bit_cast<double>(word))
                   : values.set_int(i, static_cast<int64_t>(word));
    ++i;
  }
  return values;
}

}  // namespace tilesmith::oracle
