// I = decompose_reduction(S, k)
//
//   for k<6                      for i<4
//     for i<4              =>      S[i] = 0.0
//       S[i] = sum(k; ...)       for k<6
//                                  for i<4
//                                    S[i] += ...
//
// I starts the reduction, just before the loop.

#include <algorithm>

#include "schedule/legality/dataflow.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check decompose_reduction_stage{"decompose_reduction.stage"};
constexpr Check decompose_reduction_loop{"decompose_reduction.loop"};
constexpr Check decompose_reduction_inside{"decompose_reduction.inside", true};

Outcome apply_decompose_reduction(Edit& edit, const Arguments& arguments) {
  const Site site = edit.site(arguments.get<StageId>(0));
  const Loop& loop = edit.loop(arguments.get<LoopId>(1));
  const Stage& stage = *site.stage;
  if (!stage.definition.reducer || stage.part != Stage::Part::Whole) {
    return refuse(
        decompose_reduction_stage,
        fmt::format("{} is not a reduction that still has its start", stage.tensor.str()));
  }
  if (!site.is_under(loop.id))
    return refuse(decompose_reduction_loop,
                  fmt::format("{} is not around {}", name_of(loop), stage.tensor.str()));
  const size_t depth = edit.path(loop.id).size() - 1;
  // A reduction loop of one iteration cannot come round again.
  const auto repeats = [&](const Loop* around) {
    return site.reduces_over(*around) && !around->extent.is(1);
  };
  const size_t first_repeat = std::ranges::find_if(site.loops, repeats) - site.loops.begin();
  if (depth > first_repeat && edit.enforces(decompose_reduction_inside)) {
    return refuse(decompose_reduction_inside,
                  fmt::format("{} would start again in each iteration of {}", element_text(stage),
                              name_of(*site.loops[first_repeat])));
  }
  if (depth < site.reduction_depth()) {
    if (const auto once = check_no_repeat(edit, site, depth); !once)
      return std::unexpected(once.error());
    // The parts of a partitioned stage may overlap, and each relies on starting afresh.
    if (const auto sole = check_sole_writer_under(edit, stage.id, loop.id); !sole)
      return std::unexpected(sole.error());
  }
  return checked(edit, {split_off_start(edit, stage.id, depth)});
}

}  // namespace

Primitive decompose_reduction() {
  return {
      {.name = "decompose_reduction",
       .parameters = {{"stage", Parameter::Kind::Stage}, {"loop", Parameter::Kind::Loop}},
       .checks = {decompose_reduction_stage, decompose_reduction_loop, decompose_reduction_inside}},
      Primitive::Gives::Stages,
      apply_decompose_reduction};
}

}  // namespace tilesmith::primitives
