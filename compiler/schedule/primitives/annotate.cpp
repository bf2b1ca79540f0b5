// annotate(io, pragma_auto_unroll_max_step, 64)
//
//   for io<8    =>    for io<8 @pragma_auto_unroll_max_step=64
//
// Attaches a hint to a loop or a stage. With this key, lowering unrolls the serial loops at or
// inside it that run at most that many stores. With `prefetch_bytes`, a stage on a CPU fetches its
// largest constant that far ahead. Other keys are kept and shown.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_annotate(Edit& edit, const Arguments& arguments) {
  const auto* stage = arguments.find<StageId>(0);
  Annotations& annotations = stage != nullptr ? edit.stage(*stage).annotations
                                              : edit.loop(arguments.get<LoopId>(0)).annotations;
  annotations.insert_or_assign(arguments.get<std::string>(1), arguments.get<std::string>(2));
  return {};
}

}  // namespace

Primitive annotate() {
  return {
      {.name = "annotate",
       .parameters =
           {{.name = "target", .kind = Parameter::Kind::Loop, .alternative = Parameter::Or::Stage},
            {.name = "key",
             .kind = Parameter::Kind::Text,
             .words = {auto_unroll_key, prefetch_key, "note"}},
            {.name = "value", .kind = Parameter::Kind::Text, .words = {"0", "4", "16", "64"}}}},
      Primitive::Gives::Nothing,
      apply_annotate};
}

}  // namespace tilesmith::primitives
