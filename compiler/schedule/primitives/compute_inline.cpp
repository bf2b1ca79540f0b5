// compute_inline(B)
//
//   B[i] = A[i] * 2.0
//   C[i] = B[i + 1] + 1.0    =>    C[i] = A[i + 1] * 2.0 + 1.0
//
// Puts the stage's value wherever it is read.

#include "schedule/rewrites/inlining.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_compute_inline(Edit& edit, const Arguments& arguments) {
  return inline_into_readers(edit, arguments.get<StageId>(0));
}

}  // namespace

Primitive compute_inline() {
  return {{.name = "compute_inline",
           .parameters = {{"stage", Parameter::Kind::Stage}},
           .checks = {checks::inlines_output, checks::inlines_reduction}},
          Primitive::Gives::Nothing,
          apply_compute_inline};
}

}  // namespace tilesmith::primitives
