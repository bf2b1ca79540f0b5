#include "arith/machine_arithmetic.h"

#include <map>

#include "arith/rules/match.h"

namespace tilesmith {
namespace {

using arith::Context;

/// Ends the rewriting of one node under any rules.
constexpr int max_rewrites_of_a_node = 8;

/// Top down, so that guards are proved about operands that are not yet rewritten, whose bounds
/// are the tighter.
class Rewriter {
 public:
  explicit Rewriter(Phase phase) : phase_(phase) {}

  Expr rewrite(Context& context, Expr e) {
    if (e.operands().empty()) return e;
    Context& home = context.home_of(e);
    if (const Expr* known = done_[&home].find(e)) return *known;
    const Expr node = rewrite_top(home, e);
    std::vector<Expr> operands(node.operands().size());
    for (size_t i = 0; i < operands.size(); ++i) {
      operands[i] = rewrite(home.around_operand(node, i), node[i]);
    }
    const Expr result = with_operands(node, operands);
    done_[&home].set(e, result);
    return result;
  }

 private:
  Expr rewrite_top(Context& context, Expr e) const {
    for (int count = 0; count < max_rewrites_of_a_node; ++count) {
      const Expr next = apply_rules(context, phase_, e);
      if (!next) break;
      e = next;
    }
    return e;
  }

  Phase phase_;
  std::map<const Context*, arith::ExprMap<Expr>> done_;
};

}  // namespace

Expr lower_divisions(const Analyzer& analyzer, Expr e) {
  return Rewriter(Phase::LowerDivisions).rewrite(analyzer.context(), e);
}

Expr narrow(const Analyzer& analyzer, Expr e) {
  return Rewriter(Phase::Narrow).rewrite(analyzer.context(), e);
}

}  // namespace tilesmith
