// cooperative_fetch(R, 4)
//
//   threadIdx.x t<32            threadIdx.x t<32
//     for v<256           =>      for o<2
//       R[v] = A[v]                 threadIdx.x u<32
//                                     vector w<4
//                                       R[(o * 32 + u) * 4 + w] = A[(o * 32 + u) * 4 + w]
//
// Spreads a stage over all the threads of its block. The step only marks the stage: lowering
// rewrites its loops, when the thread extents are final.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

constexpr Check cooperative_fetch_target{"cooperative_fetch.target"};
constexpr Check cooperative_fetch_width{"cooperative_fetch.width"};

Outcome apply_cooperative_fetch(Edit& edit, const Arguments& arguments) {
  if (!edit.program.target.is_gpu())
    return refuse(cooperative_fetch_target, "a CPU has no blocks of threads");
  const auto* width = arguments.find<int64_t>(1);
  if (width != nullptr && *width < 1)
    return refuse(cooperative_fetch_width, fmt::format("the width {} is not positive", *width));
  edit.stage(arguments.get<StageId>(0)).fetch_width = width != nullptr ? *width : 1;
  return {};
}

}  // namespace

Primitive cooperative_fetch() {
  return {{.name = "cooperative_fetch",
           .parameters = {{"stage", Parameter::Kind::Stage},
                          {.name = "width", .kind = Parameter::Kind::Integer, .optional = true}},
           .checks = {cooperative_fetch_target, cooperative_fetch_width},
           .runs = Schema::Runs::OnGpus},
          Primitive::Gives::Nothing,
          apply_cooperative_fetch};
}

}  // namespace tilesmith::primitives
