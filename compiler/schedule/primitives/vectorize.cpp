// vectorize(i)
//
//   for i<8    =>    vector i<8
//
// Runs the iterations in the lanes of vectors. Any extent will do, and guards become masks. Of
// nested vector loops, the innermost gets the lanes.

#include "schedule/legality/concurrency.h"

namespace tilesmith::primitives {
namespace {

constexpr Check vectorize_reduction{"vectorize.reduction", true};
constexpr Check vectorize_overlap{"vectorize.overlap", true};

Outcome apply_vectorize(Edit& edit, const Arguments& arguments) {
  return make_concurrent(edit, arguments.get<LoopId>(0), LoopKind::Vector, vectorize_reduction,
                         vectorize_overlap);
}

}  // namespace

Primitive vectorize() {
  return {{.name = "vectorize",
           .parameters = {{"loop", Parameter::Kind::Loop}},
           .checks = {vectorize_reduction, vectorize_overlap}},
          Primitive::Gives::Nothing,
          apply_vectorize};
}

}  // namespace tilesmith::primitives
