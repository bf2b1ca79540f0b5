#include "arith/bounds/open_bounds.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "arith/simplify/polynomial.h"
#include "arith/simplify/sum.h"
#include "ir/build.h"
#include "ir/sizes.h"

namespace tilesmith {
namespace {

/// Each operation that is followed rises or falls with each operand, so its ends lie at theirs.
class OpenBounds {
 public:
  OpenBounds(const Analyzer& analyzer, std::span<const Axis> axes)
      : analyzer_(analyzer.with(axes)), axes_(axes) {}

  Expr end(Expr e, bool upper) {
    auto& known = known_[upper ? 1 : 0];
    if (const auto found = known.find(e); found != known.end()) return found->second;
    Expr result = is_length(e) && analyzer_.can_speculate(e) ? e : follow(e, upper);
    if (!result || !analyzer_.can_speculate(result)) {
      const Interval range = analyzer_.bounds(e);
      result = e.arena().index(upper ? range.max : range.min);
    }
    return known[e] = multiplied_out(analyzer_.simplify(result));
  }

 private:
  bool is_natural(Expr e) const { return analyzer_.bounds(e).min >= 0; }

  /// Null if only a constant bound is known.
  Expr follow(Expr e, bool upper) {
    Arena& arena = e.arena();
    if (const auto axis = std::ranges::find(axes_, e, &Axis::var); axis != axes_.end())
      return upper ? axis->length() - 1 : arena.index(0);
    if (arith::is_linear(e)) {
      const arith::Sum sum(e);
      if (!sum.is_valid()) return {};
      Expr total = arena.index(sum.constant());
      for (const auto& [atom, coefficient] : sum.terms())
        total = total + end(atom, upper == (coefficient > 0)) * coefficient;
      return total;
    }
    switch (e.op()) {
      case Op::Min:
      case Op::Max: return make(e.op(), {end(e[0], upper), end(e[1], upper)});
      case Op::Select: return make(upper ? Op::Max : Op::Min, {end(e[1], upper), end(e[2], upper)});
      case Op::Mul:
        return upper && is_natural(e[0]) && is_natural(e[1]) ? end(e[0], true) * end(e[1], true)
                                                             : Expr();
      case Op::FloorDiv:
      case Op::FloorMod: return division(e, upper);
      default: return {};
    }
  }

  Expr division(Expr e, bool upper) {
    if (!is_length(e[1]) || analyzer_.bounds(e[1]).min < 1) return {};
    const Expr divisor = end(e[1], true);
    if (e.op() == Op::FloorMod) return upper ? divisor - 1 : Expr();
    const Expr whole = upper ? exact_quotient(end(e[0], true) + 1, divisor) : Expr();
    return whole ? whole - 1 : floordiv(end(e[0], upper), e[1]);
  }

  Analyzer analyzer_;
  std::span<const Axis> axes_;
  std::array<std::unordered_map<Expr, Expr>, 2> known_;
};

}  // namespace

Expr greatest(const Analyzer& analyzer, Expr index, std::span<const Axis> axes) {
  return OpenBounds(analyzer, axes).end(index, true);
}

Expr least(const Analyzer& analyzer, Expr index, std::span<const Axis> axes) {
  return OpenBounds(analyzer, axes).end(index, false);
}

Analyzer within_lengths(Analyzer analyzer, std::span<const Axis> axes) {
  analyzer = analyzer.with(axes);
  for (const Axis& axis : axes) {
    if (!axis.open) continue;
    analyzer = analyzer.assuming(lt(axis.var, axis.open));
    Sizes sizes;
    collect_sizes(axis.open, sizes);
    for (const auto& [name, size] : sizes) {
      if (exact_quotient(axis.open, size)) analyzer = analyzer.assuming(gt(size, 0));
    }
  }
  return analyzer;
}

bool is_at_most(const Analyzer& analyzer, Expr a, Expr b) {
  return analyzer.can_prove(le(a, b)) || analyzer.can_prove(ge(multiplied_out(b - a), 0));
}

}  // namespace tilesmith
