// Recognizing convolutions and matrix products.
#pragma once

#include <optional>

#include "ir/workload.h"

namespace tilesmith {

/// The two loads whose products are summed, perhaps under a guard. A scan is none, since its steps
/// have to stay as they are.
struct Product {
  Expr data;
  Expr weights;
};

inline std::optional<Product> product_in(const Definition& definition) {
  if (definition.reducer != Reducer::Sum || definition.step) return std::nullopt;
  const Expr term = definition.value.op() == Op::Select ? definition.value[1] : definition.value;
  if (term.op() != Op::Mul || term[0].op() != Op::Load || term[1].op() != Op::Load)
    return std::nullopt;
  return Product{term[0], term[1]};
}

}  // namespace tilesmith
