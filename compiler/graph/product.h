// Recognizing convolutions and matrix products.
#pragma once

#include <optional>

#include "ir/workload.h"

namespace tilesmith {

/// The two loads whose products are summed, perhaps under a guard or widened to i32. A scan is
/// none, since its steps have to stay as they are.
struct Product {
  Expr data;
  Expr weights;
};

inline std::optional<Product> product_in(const Definition& definition) {
  if (definition.reducer != Reducer::Sum || definition.step) return std::nullopt;
  const Expr term = definition.value.op() == Op::Select ? definition.value[1] : definition.value;
  if (term.op() != Op::Mul) return std::nullopt;
  const auto unwidened = [](Expr factor) {
    return factor.op() == Op::Cast && factor.type() == Type::I32 ? factor[0] : factor;
  };
  const Product product = {unwidened(term[0]), unwidened(term[1])};
  if (product.data.op() != Op::Load || product.weights.op() != Op::Load) return std::nullopt;
  return product;
}

}  // namespace tilesmith
