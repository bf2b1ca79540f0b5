// bind(i, threadIdx.x)
//
// Gives the iterations to a GPU's blocks or threads. A CPU has neither.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

constexpr Check wrong_target{"bind.target"};

Outcome apply(Edit& /*edit*/, const Arguments& arguments) {
  return refuse(wrong_target, fmt::format("a CPU has no {}", arguments.get<std::string>(1)),
                "parallel and vectorize spread a loop over a CPU");
}

}  // namespace

Primitive bind() {
  return {{.name = "bind",
           .parameters = {{"loop", Parameter::Kind::Loop},
                          {.name = "thread_axis",
                           .kind = Parameter::Kind::Word,
                           .words = {"blockIdx.x", "blockIdx.y", "blockIdx.z", "threadIdx.x",
                                     "threadIdx.y", "threadIdx.z", "vthread.x", "vthread.y",
                                     "vthread.z"}}},
           .checks = {wrong_target},
           .needs_gpu = true},
          Primitive::Gives::Nothing,
          apply};
}

}  // namespace tilesmith::primitives
