// unroll(i)
//
//   for i<8    =>    unrolled i<8
//
// Lowering writes out each iteration.
// A loop that would become more than 1,024 stores stays a loop.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_unroll(Edit& edit, const Arguments& arguments) {
  edit.loop(arguments.get<LoopId>(0)).kind = LoopKind::Unrolled;
  return {};
}

}  // namespace

Primitive unroll() {
  return {{.name = "unroll", .parameters = {{"loop", Parameter::Kind::Loop}}},
          Primitive::Gives::Nothing,
          apply_unroll};
}

}  // namespace tilesmith::primitives
