#include "analysis/region.h"

#include "arith/bounds/bounds.h"
#include "arith/modes.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"

namespace tilesmith {
namespace {

using arith::Context;
using arith::Range;
using arith::Sum;
using arith::Wide;

/// The values from `first` to `first + width`. `first` has only fixed variables, and is total.
struct Window {
  Expr first;
  Wide width = 0;
};
using MaybeWindow = std::optional<Window>;

/// Ties go to `a`.
MaybeWindow narrower(const MaybeWindow& a, const MaybeWindow& b) {
  return !a || (b && b->width < a->width) ? b : a;
}

MaybeWindow window(Context& fixed, Expr first, Wide width) {
  if (!first || width < 0 || width >= INT64_MAX || !summarize(fixed, first).is_total) return {};
  return Window{simplify(fixed, first), width};
}

/// `base` plus any value in `offset`.
MaybeWindow window(Arena& arena, Context& fixed, Sum base, Range offset) {
  return window(fixed, to_expr(arena, base.add(offset.min)), offset.width());
}

MaybeWindow hull(Context& fixed, const MaybeWindow& a, const MaybeWindow& b) {
  if (!a || !b) return {};
  const Range apart = difference_of(fixed, b->first, a->first);
  const Wide width =
      std::max(a->width - std::min<Wide>(apart.min, 0), b->width + std::max<Wide>(apart.max, 0));
  return window(fixed, min(a->first, b->first), width);
}

/// Symbolic bounds on the indices of one access.
class Sweep {
 public:
  Sweep(Context& fixed, const Access& access)
      : arena_(access.condition.arena()),
        access_(access),
        fixed_(fixed),
        unguarded_(fixed.with(access.loops)),
        running_(unguarded_.assuming(access.condition, arith::Memory::Fixed)) {}

  bool touches_nothing() const { return running_.unreachable; }

  Range constant_range(Expr index) {
    return range_of(running_, index) & range_of(running_, simplify(running_, index));
  }

  /// The guard can simplify an index, but also hide how it moves with the fixed variables.
  MaybeWindow window_of_index(Expr index) {
    const Expr simple = simplify(unguarded_, index);
    return narrower(narrower(window_of(simple), window_of(simplify(running_, index))),
                    window_from_guards(simple));
  }

 private:
  struct Dependence {
    bool on_loops = false;  ///< Or on memory.
    bool on_fixed = false;
  };

  Dependence dependence(Expr e) {
    if (const Dependence* known = dependences_.find(e)) return *known;
    Dependence result{.on_loops = e.op() == Op::Load, .on_fixed = e.op() == Op::Size};
    if (e.op() == Op::Var) {
      result.on_loops = std::ranges::count(access_.loops, e, &Axis::var) > 0;
      result.on_fixed = !result.on_loops;
    }
    for (const Expr operand : e.operands()) {
      const Dependence part = dependence(operand);
      result = {result.on_loops || part.on_loops, result.on_fixed || part.on_fixed};
    }
    dependences_.set(e, result);
    return result;
  }

  bool is_fixed(Expr e) { return !dependence(e).on_loops && summarize(fixed_, e).is_total; }

  MaybeWindow window_of(Expr e) {
    if (const MaybeWindow* known = windows_.find(e)) return *known;
    MaybeWindow result = window(arena_, fixed_, Sum(), range_of(running_, e));
    if (dependence(e).on_fixed) result = narrower(result, moving_window(e));
    windows_.set(e, result);
    return result;
  }

  MaybeWindow moving_window(Expr e) {
    if (is_fixed(e)) return Window{e, 0};
    if (arith::is_linear(e)) return window_of_sum(Sum(e));
    if (divides_by_constant(e)) return window_of_division(e);
    if (e.op() == Op::Select) return hull(fixed_, window_of(e[1]), window_of(e[2]));
    if (e.op() != Op::Min && e.op() != Op::Max) return {};
    const MaybeWindow a = window_of(e[0]);
    const MaybeWindow b = window_of(e[1]);
    if (!a || !b) return {};
    return window(fixed_, make(e.op(), {a->first, b->first}), std::max(a->width, b->width));
  }

  MaybeWindow window_of_sum(const Sum& sum) {
    Sum base;
    Sum rest = sum;  // Bounded as a whole, so that guards on several loops count.
    Range offset = Range::point(0);
    for (const auto& [atom, coefficient] : sum.terms()) {
      const MaybeWindow part = dependence(atom).on_fixed ? window_of(atom) : std::nullopt;
      if (!part || part->first.is_const()) continue;
      base.add(Sum(part->first), coefficient);
      offset = offset + (Range{0, part->width} * coefficient);
      rest = rest.without(atom);
    }
    return window(arena_, fixed_, base, offset + range_of(running_, rest));
  }

  MaybeWindow window_of_division(Expr e) {
    const MaybeWindow dividend = window_of(e[0]);
    if (!dividend) return {};
    const int64_t divisor = e[1].int_value();
    const Expr first = make(e.op(), {dividend->first, e[1]});
    // Truncation grows no faster than the floor does at its worst.
    const bool truncates = mode_of(e.op()) == DivisionMode::Trunc;
    const Wide phase =
        truncates ? divisor - 1 : range_of(fixed_, simplify(fixed_, remainder_of(first))).max;
    const Wide carries = arith::floor_div(phase + dividend->width, divisor);
    if (!is_remainder(e.op())) return window(fixed_, first, carries);
    return carries == 0 ? window(fixed_, first, dividend->width) : std::nullopt;
  }

  /// Under `j - i >= 0 and j - i < 3`, the index `j` stays near `i`.
  MaybeWindow window_from_guards(Expr index) {
    const Sum sum(index);
    MaybeWindow best;
    for (const arith::LinearFact* fact : running_.linear_facts) {
      const auto terms = fact->sum.terms();
      const auto pivot = std::ranges::find_if(terms, [&](const arith::Term& term) {
        const int64_t in_index = sum.coefficient(term.atom);
        return in_index != 0 && in_index % term.coefficient == 0 && dependence(term.atom).on_loops;
      });
      if (pivot == terms.end()) continue;
      const Sum rest = Sum(sum).add(fact->sum, -sum.coefficient(pivot->atom) / pivot->coefficient);
      std::vector<arith::Term> fixed_terms;
      std::ranges::copy_if(rest.terms(), std::back_inserter(fixed_terms),
                           [&](const arith::Term& term) { return is_fixed(term.atom); });
      const Sum base(std::move(fixed_terms), 0);
      best =
          narrower(best, window(arena_, fixed_, base, range_of(running_, Sum(sum).add(base, -1))));
    }
    return best;
  }

  Arena& arena_;
  const Access& access_;
  Context& fixed_;
  Context& unguarded_;
  Context& running_;
  arith::ExprMap<Dependence> dependences_;
  arith::ExprMap<MaybeWindow> windows_;
};

/// What the accesses so far touch in one dimension.
struct Cover {
  Range constant;
  MaybeWindow moving;
};

}  // namespace

std::vector<Span> region(Arena& arena, const Analyzer& analyzer, std::span<const Access> accesses,
                         std::span<const int64_t> shape) {
  Context& fixed = analyzer.context();
  std::vector<std::optional<Cover>> covers(shape.size());
  for (const Access& access : accesses) {
    Sweep sweep(fixed, access);
    if (sweep.touches_nothing()) continue;
    for (size_t i = 0; i < shape.size(); ++i) {
      Cover cover{sweep.constant_range(access.indices[i]),
                  sweep.window_of_index(access.indices[i])};
      if (const auto& earlier = covers[i]) {
        cover = {hull(earlier->constant, cover.constant),
                 hull(fixed, earlier->moving, cover.moving)};
      }
      covers[i] = cover;
    }
  }

  std::vector<Span> spans;
  for (size_t i = 0; i < shape.size(); ++i) {
    const Range inside = covers[i] ? covers[i]->constant & Range{0, shape[i] - 1} : Range{1, 0};
    if (inside.is_empty()) {
      spans.push_back({arena.index(0), 0});
      continue;
    }
    const Window constant{arena.index(static_cast<int64_t>(inside.min)), inside.width()};
    const Window best = *narrower(constant, covers[i]->moving);
    spans.push_back({analyzer.simplify(best.first), static_cast<int64_t>(best.width) + 1});
  }
  return spans;
}

}  // namespace tilesmith
