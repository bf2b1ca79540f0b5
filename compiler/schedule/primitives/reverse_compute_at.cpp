// reverse_compute_at(C, io)
//
//   for io<4                      for io<4
//     for ii<8                      for ii<8
//       B[io * 8 + ii] = ...  =>      B[io * 8 + ii] = ...
//   for i<32                        for i<8
//     C[i] = B[i] ...                 C[io * 8 + i] = B[io * 8 + i] ...
//
// Computes a consumer inside its producer's loop: in each iteration, what that has made possible.
// For a reduction, that may be some of its terms.

#include <algorithm>

#include "schedule/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check no_producer{"reverse_compute_at.producers"};

Outcome apply(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<StageId>(0);
  const auto loop = arguments.get<LoopId>(1);
  if (const auto sole = check_sole_writer(edit, id); !sole) return std::unexpected(sole.error());
  const Stage& stage = edit.stage(id);
  const auto feeds_it = [&](const Site& site) {
    return site.is_under(loop) && reads(stage, site.stage->tensor);
  };
  if (std::ranges::none_of(sites_of(edit.program), feeds_it)) {
    return refuse(no_producer,
                  fmt::format("{} reads nothing that is computed under {}", stage.tensor.str(),
                              name_of(edit.loop(loop))),
                  "compute_at moves a producer");
  }
  const auto placed = place_after_writers(edit, edit.remove(id), loop);
  return placed ? Outcome() : std::unexpected(placed.error());
}

}  // namespace

Primitive reverse_compute_at() {
  return {{.name = "reverse_compute_at",
           .parameters = {{"stage", Parameter::Kind::Stage}, {"loop", Parameter::Kind::Loop}},
           .checks = {no_producer}},
          Primitive::Gives::Nothing,
          apply};
}

}  // namespace tilesmith::primitives
