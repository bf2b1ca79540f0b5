// parallel(i)
//
//   for i<8    =>    parallel i<8
//
// Spreads the iterations over the threads. Inside another parallel or a vector loop, they stay on
// one.

#include "schedule/legality/concurrency.h"

namespace tilesmith::primitives {
namespace {

constexpr Check parallel_target{"parallel.target"};
constexpr Check parallel_reduction{"parallel.reduction", true};
constexpr Check parallel_overlap{"parallel.overlap", true};

Outcome apply_parallel(Edit& edit, const Arguments& arguments) {
  if (edit.program.target.is_gpu()) {
    return refuse(parallel_target, "a GPU has no pool of threads",
                  "bind spreads a loop over blocks or threads");
  }
  return make_concurrent(edit, arguments.get<LoopId>(0), LoopKind::Parallel, parallel_reduction,
                         parallel_overlap);
}

}  // namespace

Primitive parallel() {
  return {{.name = "parallel",
           .parameters = {{"loop", Parameter::Kind::Loop}},
           .checks = {parallel_target, parallel_reduction, parallel_overlap},
           .runs = Schema::Runs::OnCpus},
          Primitive::Gives::Nothing,
          apply_parallel};
}

}  // namespace tilesmith::primitives
