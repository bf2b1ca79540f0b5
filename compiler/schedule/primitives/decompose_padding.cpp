// F = decompose_padding(P, i)
//
//   for i<10                                  for i<10
//     P[i] = select(i < 8, A[i], 0.0)   =>      P[i] = 0.0
//                                             for i<10
//                                               if i < 8: P[i] = A[i]
//
// Lowering then shortens the second loop to where the condition holds.

#include "ir/build.h"
#include "schedule/legality/dataflow.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check decompose_padding_stage{"decompose_padding.stage"};
constexpr Check decompose_padding_loop{"decompose_padding.loop"};

Outcome apply_decompose_padding(Edit& edit, const Arguments& arguments) {
  Stage& stage = edit.stage(arguments.get<StageId>(0));
  const auto loop = arguments.get<LoopId>(1);
  Expr& value = stage.definition.value;
  if (stage.definition.reducer || stage.part != Stage::Part::Whole || value.op() != Op::Select ||
      (!value[1].is_const() && !value[2].is_const())) {
    return refuse(
        decompose_padding_stage,
        fmt::format("{} is not a select with a constant on one side", stage.tensor.str()));
  }
  if (!edit.site(stage.id).is_under(loop)) {
    return refuse(decompose_padding_loop,
                  fmt::format("{} is not around {}", name_of(edit.loop(loop)), stage.tensor.str()));
  }
  if (const auto sole = check_sole_writer_under(edit, stage.id, loop); !sole)
    return std::unexpected(sole.error());
  if (!value[2].is_const()) value = select(negation(value[0]), value[2], value[1]);
  return checked(edit, {split_off_start(edit, stage.id, edit.path(loop).size() - 1)});
}

}  // namespace

Primitive decompose_padding() {
  return {{.name = "decompose_padding",
           .parameters = {{"stage", Parameter::Kind::Stage}, {"loop", Parameter::Kind::Loop}},
           .checks = {decompose_padding_stage, decompose_padding_loop}},
          Primitive::Gives::Stages,
          apply_decompose_padding};
}

}  // namespace tilesmith::primitives
