// parallel(i)
//
//   for i<8    =>    parallel i<8
//
// Spreads the iterations over the threads. Inside another parallel or a vector loop, they stay on
// one.

#include "schedule/concurrency.h"

namespace tilesmith::primitives {
namespace {

constexpr Check wrong_target{"parallel.target"};
constexpr Check reduction{"parallel.reduction", true};
constexpr Check overlap{"parallel.overlap", true};

Outcome apply(Edit& edit, const Arguments& arguments) {
  if (edit.program.target.is_gpu()) {
    return refuse(wrong_target, "a GPU has no pool of threads",
                  "bind spreads a loop over blocks or threads");
  }
  return make_concurrent(edit, arguments.get<LoopId>(0), LoopKind::Parallel, reduction, overlap);
}

}  // namespace

Primitive parallel() {
  return {{.name = "parallel",
           .parameters = {{"loop", Parameter::Kind::Loop}},
           .checks = {wrong_target, reduction, overlap},
           .runs = Schema::Runs::OnCpus},
          Primitive::Gives::Nothing,
          apply};
}

}  // namespace tilesmith::primitives
