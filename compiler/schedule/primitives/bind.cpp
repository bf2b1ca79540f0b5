// bind(i, threadIdx.x)
//
//   for i<8    =>    threadIdx.x i<8
//
// Gives the iterations to a GPU's blocks, threads or virtual threads. A reduction loop on a thread
// axis is a cross-thread reduction. What depends on the whole kernel is checked in lowering.
// The axes are `blockIdx`, `threadIdx` and `vthread`, each `.x`, `.y` or `.z`.

#include <algorithm>

#include "schedule/legality/concurrency.h"

namespace tilesmith::primitives {
namespace {

constexpr Check bind_target{"bind.target"};
constexpr Check bind_reduction{"bind.reduction", true};
constexpr Check bind_overlap{"bind.overlap", true};

using enum LoopKind;
constexpr std::array bindable = {BlockX,  BlockY,   BlockZ,   ThreadX, ThreadY,
                                 ThreadZ, VirtualX, VirtualY, VirtualZ};

std::string_view axis_name(LoopKind axis) {
  return to_string(axis);
}

Outcome apply_bind(Edit& edit, const Arguments& arguments) {
  const auto& name = arguments.get<std::string>(1);
  if (!edit.program.target.is_gpu()) {
    return refuse(bind_target, fmt::format("a CPU has no {}", name),
                  "parallel and vectorize spread a loop over a CPU");
  }
  return make_concurrent(edit, arguments.get<LoopId>(0),
                         *std::ranges::find(bindable, name, axis_name), bind_reduction,
                         bind_overlap);
}

}  // namespace

Primitive bind() {
  Parameter axis{.name = "thread_axis", .kind = Parameter::Kind::Word};
  std::ranges::transform(bindable, std::back_inserter(axis.words), axis_name);
  return {{.name = "bind",
           .parameters = {{"loop", Parameter::Kind::Loop}, axis},
           .checks = {bind_target, bind_reduction, bind_overlap},
           .runs = Schema::Runs::OnGpus},
          Primitive::Gives::Nothing,
          apply_bind};
}

}  // namespace tilesmith::primitives
