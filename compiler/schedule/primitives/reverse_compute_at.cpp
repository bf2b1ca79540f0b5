// reverse_compute_at(C, io)
//
//   for io<4                      for io<4
//     for ii<8                      for ii<8
//       B[io * 8 + ii] = ...  =>      B[io * 8 + ii] = ...
//   for i<32                        for i<8
//     C[i] = B[i] ...                 C[io * 8 + i] = B[io * 8 + i] ...
//
// Computes a consumer inside its producer's loop: in each iteration, what that has made possible.
// For a reduction, that may be some of its terms. Under a loop that computes nothing for it, the
// whole stage runs in each iteration.

#include <algorithm>

#include "schedule/rewrites/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check reverse_compute_at_own_loop{"reverse_compute_at.own_loop"};

Outcome apply_reverse_compute_at(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<StageId>(0);
  const auto loop = arguments.get<LoopId>(1);
  if (const auto sole = check_sole_writer(edit, id); !sole) return std::unexpected(sole.error());
  const auto keeps_the_loop = [&](const Site& site) {
    return site.is_under(loop) && site.stage->id != id;
  };
  if (std::ranges::none_of(sites_of(edit.program), keeps_the_loop)) {
    return refuse(reverse_compute_at_own_loop,
                  fmt::format("{} is a loop of {} alone, and would go with it",
                              name_of(edit.loop(loop)), edit.stage(id).tensor.str()));
  }
  const Stage stage = edit.remove(id);
  const auto placed = place_after_writers(edit, stage, loop, {.lost_nothing = stage.tensor});
  return placed ? Outcome() : std::unexpected(placed.error());
}

}  // namespace

Primitive reverse_compute_at() {
  return {{.name = "reverse_compute_at",
           .parameters = {{"stage", Parameter::Kind::Stage}, {"loop", Parameter::Kind::Loop}},
           .checks = {reverse_compute_at_own_loop}},
          Primitive::Gives::Nothing,
          apply_reverse_compute_at};
}

}  // namespace tilesmith::primitives
