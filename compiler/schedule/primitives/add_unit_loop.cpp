// u = add_unit_loop(S)
//
//   B[] = ...    =>    for u<1
//                        B[] = ...
//
// Wraps a stage or a loop, so that there is something to bind or to attach to.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_add_unit_loop(Edit& edit, const Arguments& arguments) {
  Loop unit = new_loop(edit.program, edit.name_for(0, "unit"), 1);
  const LoopId id = unit.id;
  Node* node = nullptr;
  if (const auto* stage = arguments.find<StageId>(0)) {
    const Site site = edit.site(*stage);
    node = &edit.body_at(site.loops, site.loops.size())[edit.index_at(site, site.loops.size())];
  } else {
    auto [body, index] = edit.place_of(arguments.get<LoopId>(0));
    node = &body[index];
  }
  unit.body.push_back(std::move(*node));
  *node = std::move(unit);
  return Results{id};
}

}  // namespace

Primitive add_unit_loop() {
  return {{.name = "add_unit_loop",
           .parameters = {{.name = "around",
                           .kind = Parameter::Kind::Loop,
                           .alternative = Parameter::Or::Stage}}},
          Primitive::Gives::Loops,
          apply_add_unit_loop};
}

}  // namespace tilesmith::primitives
