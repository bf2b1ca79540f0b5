// a, b, ... = loops(S)
//
// All the loops around a stage, outermost first.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_loops(Edit& edit, const Arguments& arguments) {
  Results around;
  for (const Loop* loop : edit.site(arguments.get<StageId>(0)).loops) around.emplace_back(loop->id);
  return around;
}

}  // namespace

Primitive loops() {
  return {{.name = "loops",
           .parameters = {{"stage", Parameter::Kind::Stage}},
           .changes_program = false},
          Primitive::Gives::Loops,
          apply_loops};
}

}  // namespace tilesmith::primitives
