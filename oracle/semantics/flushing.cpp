#include "oracle/semantics/flushing.h"

#include <algorithm>
#include <limits>

namespace tilesmith::oracle {

bool multiplies_flushed_factors(Expr term,
                                const std::function<const Tensor&(TensorName)>& tensor_named) {
  const auto inlined = [&](Expr e) {
    while (e.op() == Op::Load) {
      const std::optional<Definition>& source = tensor_named(e.tensor()).definition;
      if (!source || source->reducer || source->step) break;
      e = source->value;
    }
    return e;
  };
  const auto is_number = [&](Expr e, double value) {
    return inlined(e).is_const() && inlined(e).float_value() == value;
  };
  const auto is_flushed = [&](Expr factor) {
    factor = inlined(factor);
    if (factor.op() != Op::Cast || factor[0].type() != Type::BF16) return false;
    const Expr choice = inlined(factor[0]);
    if (choice.op() != Op::Select || !is_number(choice[1], 0)) return false;
    const Expr test = inlined(choice[0]);
    return test.op() == Op::Lt && inlined(test[0]).op() == Op::Abs &&
           is_number(test[1], std::numeric_limits<float>::min());
  };
  term = inlined(term);
  return term.op() == Op::Mul && term.type() == Type::F32 &&
         std::ranges::all_of(term.operands(), is_flushed);
}

}  // namespace tilesmith::oracle
