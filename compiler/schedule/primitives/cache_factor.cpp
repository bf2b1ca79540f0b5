// F = cache_factor(C, 1)
//
//   C[i, j] = sum(k; A[i, k] * (f32(Q[k, j]) * S[j]))
//     =>
//   C.factor[j, k] = f32(Q[k, j]) * S[j]
//   C[i, j] = sum(k; A[i, k] * C.factor[j, k])
//
// For a stage whose value is a product of floats. Its left factor, 0, or its right one, 1, gets a
// stage of its own, and so is computed once for all the iterations that do not change it.

#include "schedule/rewrites/caching.h"

namespace tilesmith::primitives {
namespace {

constexpr Check cache_factor_product{"cache_factor.product"};

Outcome apply_cache_factor(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<StageId>(0);
  const auto side = arguments.get<int64_t>(1);
  const Stage& stage = edit.stage(id);
  const Expr product = stage.definition.value;
  if (product.op() != Op::Mul || !is_float(product.type()) || stage.definition.step ||
      (side != 0 && side != 1)) {
    return refuse(cache_factor_product,
                  fmt::format("{} is no product of floats with a factor {}, or is a scan",
                              stage.tensor.str(), side));
  }
  return read_through_cache(edit, id, product[side], product[side], stage.tensor.str() + ".factor");
}

}  // namespace

Primitive cache_factor() {
  return {{.name = "cache_factor",
           .parameters = {{"stage", Parameter::Kind::Stage}, {"side", Parameter::Kind::Integer}},
           .checks = {cache_factor_product}},
          Primitive::Gives::Stages,
          apply_cache_factor};
}

}  // namespace tilesmith::primitives
