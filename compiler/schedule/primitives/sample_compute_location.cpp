// l = sample_compute_location(B, decision=0)
//
// A place for compute_at. The decision counts the loops around all the stage's consumers from the
// outside; -1 leaves the stage where it is, and -2 inlines it. Without one, a place is drawn from
// -1 on, and the trace records it.

#include "schedule/primitive.h"
#include "schedule/sampling.h"

namespace tilesmith::primitives {
namespace {

constexpr Check sample_compute_location_decision{"sample_compute_location.decision"};

Outcome apply_sample_compute_location(Edit& edit, const Arguments& arguments) {
  const TensorName tensor = edit.stage(arguments.get<StageId>(0)).tensor;
  const LoopPath places = places_for(readers_of(edit.program, tensor));
  const auto* decided = arguments.find<int64_t>(1);
  const int64_t place =
      decided != nullptr ? *decided : Choices(edit.seed()).between(-1, std::ssize(places) - 1);
  if (place < -2 || place >= std::ssize(places)) {
    return refuse(sample_compute_location_decision,
                  fmt::format("the consumers of {} share {} loops, so there is no place {}",
                              tensor.str(), places.size(), place));
  }
  if (decided == nullptr) edit.decision = {.value = place};
  return Results{place == -2 ? inlined : place == -1 ? at_root : places[place]->id};
}

}  // namespace

Primitive sample_compute_location() {
  return {{.name = "sample_compute_location",
           .parameters = {{"stage", Parameter::Kind::Stage},
                          {"decision", Parameter::Kind::Integer, true}},
           .checks = {sample_compute_location_decision},
           .changes_program = false},
          Primitive::Gives::Loops,
          apply_sample_compute_location};
}

}  // namespace tilesmith::primitives
