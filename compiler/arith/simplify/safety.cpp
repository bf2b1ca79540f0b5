#include "arith/simplify/safety.h"

#include "arith/bounds/bounds.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// Rewrites reuse parts from near the top, so the search for them is cut short.
constexpr size_t max_parts_searched = 256;

bool is_harmless(Context& context, Expr e) {
  return !e.reads_memory() && summarize(context, e).is_total;
}

class Checker {
 public:
  Checker(Context& context, std::span<const Expr> evaluated) : context_(context) {
    std::vector<Expr> parts(evaluated.begin(), evaluated.end());
    for (size_t i = 0; i < parts.size(); ++i) {
      const Expr part = parts[i];
      if (cleared_.find(part) != nullptr) continue;
      cleared_.set(part, true);
      if (parts.size() > evaluated.size() + max_parts_searched) continue;
      const auto unguarded = part.op() == Op::Select ? part.operands().first(1) : part.operands();
      parts.insert(parts.end(), unguarded.begin(), unguarded.end());
    }
  }

  bool clears(Expr e, bool value_fits = false) {
    if (cleared_.find(e) != nullptr || is_harmless(context_, e)) return true;
    if (e.op() == Op::Load || !operation_is_safe(e, value_fits)) return false;
    if (!std::ranges::all_of(e.operands(), [&](Expr operand) { return clears(operand); })) {
      return false;
    }
    cleared_.set(e, true);
    return true;
  }

 private:
  bool operation_is_safe(Expr e, bool value_fits) {
    if (summarize(context_, e).is_safe) return true;
    return value_fits && (!is_integer_division(e.op()) || range_of(context_, ne(e[1], 0)).is(1));
  }

  Context& context_;
  ExprMap<bool> cleared_;
};

}  // namespace

bool can_evaluate(Context& context, Expr e, std::span<const Expr> evaluated) {
  return is_harmless(context, e) || Checker(context, evaluated).clears(e);
}

bool can_stand_in(Context& context, Expr e, std::span<const Expr> evaluated) {
  return is_harmless(context, e) || Checker(context, evaluated).clears(e, true);
}

}  // namespace tilesmith::arith
