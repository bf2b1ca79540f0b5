// vectorize(i)
//
//   for i<8    =>    vector i<8
//
// Runs the iterations in the lanes of vectors. Any extent will do, and guards become masks. Of
// nested vector loops, the innermost gets the lanes.

#include "schedule/concurrency.h"

namespace tilesmith::primitives {
namespace {

constexpr Check reduction{"vectorize.reduction", true};
constexpr Check overlap{"vectorize.overlap", true};

Outcome apply(Edit& edit, const Arguments& arguments) {
  return make_concurrent(edit, arguments.get<LoopId>(0), LoopKind::Vector, reduction, overlap);
}

}  // namespace

Primitive vectorize() {
  return {{.name = "vectorize",
           .parameters = {{"loop", Parameter::Kind::Loop}},
           .checks = {reduction, overlap}},
          Primitive::Gives::Nothing,
          apply};
}

}  // namespace tilesmith::primitives
